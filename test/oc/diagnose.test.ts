import { execa } from 'execa';
import { expect, test } from 'vitest';
import { slipwayJson } from '../support/cli.ts';
import { FAULTS } from '../support/faults.ts';

const GETS = ['clusterversion', 'co', 'nodes', 'machinesets -A', 'machines -A', 'csr', 'pods -A'];

/** What someone would copy from their terminal. */
async function session({ kubeconfig }, flags) {
  const parts = [];
  for (const get of GETS) {
    const args = ['get', ...get.split(' '), ...flags];
    const { all } = await execa(process.env.OC ?? 'oc', args, { env: { KUBECONFIG: kubeconfig }, all: true });
    parts.push(`$ oc ${args.join(' ')}\n${all}\n`);
  }
  return parts.join('');
}

const namesIn = (causes) => new Set(causes.flatMap(({ objects }) => objects.map(({ name }) => name)));

test.each(FAULTS)('%s is diagnosed from what oc prints as it is live', async (_, start) => {
  const { cluster, verdict, causes } = await start();
  const pasted = async (...flags) =>
    (await slipwayJson(['diagnose', '-'], { input: await session(cluster, flags) })).report;
  for (const format of ['yaml', 'json', 'wide']) {
    expect(await pasted('-o', format), format).toMatchObject({ verdict, causes });
  }

  // Only the wide table shows an instance's state, and without it a Node that is off may only be rebooting.
  const plain = await pasted();
  expect([plain.verdict === 'healthy', namesIn(plain.causes)]).toEqual([verdict === 'healthy', namesIn(causes)]);
});
