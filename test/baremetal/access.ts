// How a test reaches the bed from outside its network.
import { IronicClient } from '../../src/providers/baremetal/ironic/client.ts';
import { authorityOf, bedLab } from './bed/control.ts';
import { IRONICS, Port, SERVERS, SERVICES } from './bed/layout.ts';

export async function reachBed() {
  const lab = bedLab();
  const plain = { url: `http://127.0.0.1:${await lab.forward(SERVICES, IRONICS.plain.port)}` };
  const url = `https://127.0.0.1:${await lab.forward(SERVICES, IRONICS.secure.port)}`;
  const rack = `http://127.0.0.1:${await lab.forward(SERVICES, Port.rack)}`;
  const ask = async (path, method) => (await fetch(`${rack}/${path}`, { method })).text();
  const server = (index) => {
    const { name } = SERVERS[index];
    return {
      state: async () => JSON.parse(await ask(`servers/${name}`)),
      hold: () => ask(`servers/${name}/hold`, 'POST'),
      release: () => ask(`servers/${name}/release`, 'POST'),
      /** As by its button. */
      switch: (on) => ask(`chassis/${name}/set/power?value=${Number(on)}`),
    };
  };
  return {
    lab,
    plain,
    secure: { ...IRONICS.secure, url, ca: authorityOf(lab) },
    server,
    ironic: (access) => new IronicClient(access, new AbortController().signal),
    /** Undoes what an earlier run on this bed has left of these servers. */
    reset: (indexes) => Promise.all(indexes.map((index) => ask(`servers/${SERVERS[index].name}/reset`, 'POST'))),
  };
}

export async function nodesIn(ironic) {
  const nodes = [];
  for (let marker = ''; ; marker = `?marker=${nodes.at(-1).uuid}`) {
    const page = await ironic.get(`/nodes/detail${marker}`);
    nodes.push(...page.nodes);
    if (!page.next) return nodes;
  }
}

export async function removeNode(ironic, uuid) {
  await ironic.request('PUT', `/nodes/${uuid}/maintenance`, {});
  await ironic.request('DELETE', `/nodes/${uuid}`);
}

export async function emptyIronic(ironic) {
  for (const { uuid } of await nodesIn(ironic)) await removeNode(ironic, uuid);
}
