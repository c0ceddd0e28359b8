// The provider against real Nova and Neutron, with its Secret in a real API server. These servers boot no host.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { InvalidConfiguration } from '../../src/providers/provider.ts';
import { providerConformance } from '../support/conformance.ts';
import { newProject, killAfterEachWrite, testFront } from './project.ts';
import { providerSite, removed, token } from './provider-site.ts';

let site;
let project;
beforeAll(async () => {
  site = await providerSite();
  project = site.project;
});
afterAll(() => site?.stop());

providerConformance('OpenStack', { open: () => site.open(), machine: (name) => site.machine(name) });

const ofMachine = async (name) => (await project.inventory()).filter((line) => line.includes(` ${name}`));
const portsOf = async (name) =>
  (await project.own('ports'))
    .filter((port) => port.name.startsWith(name))
    .sort((a, b) => a.name.localeCompare(b.name));

/** Makes the Machine's server, and gives the Machine as the controller would then have it. */
async function settled(provider, machine, state = 'running') {
  const { providerID } = await provider.create(machine, token);
  const provisioned = { ...machine, spec: { ...machine.spec, providerID } };
  await expect.poll(async () => (await provider.find(provisioned)).state, { interval: 300 }).toBe(state);
  return provisioned;
}

test("the primary address is the machine network's, though it comes last and another network has its name", async () => {
  const twin = await project.network('demo-abcde-openshift', '9.0.0.0/24');
  const open = await project.network('1', '10.1.0.0/24', { port_security_enabled: false });
  const [own] = site.machine('x').spec.providerSpec.value.networks;
  const machine = site.machine('tangled', 'master', {
    flavor: 'Large (8 CPU)',
    networks: [{ uuid: twin.id, noAllowedAddressPairs: true, fixedIp: '9.0.0.9' }, { filter: { name: '1' } }, own],
    ports: [
      { networkID: twin.id, nameSuffix: 'storage', tags: ['nfs'], allowedAddressPairs: [{ ipAddress: '9.0.0.200' }] },
    ],
    tags: ['team=a'],
    serverMetadata: { owner: 'ops' },
    configDrive: true,
    availabilityZone: 'nova',
  });
  const provider = await site.open();
  const { addresses, type, providerID, region, zone } = await provider.find(await settled(provider, machine));

  const ports = await portsOf('tangled');
  const ips = ports.map(({ fixed_ips }) => fixed_ips[0].ip_address);
  expect(ips[0]).toBe('9.0.0.9');
  expect(addresses[0]).toEqual({ type: 'InternalIP', address: ips[2] });
  expect(new Set(addresses.map(({ address }) => address))).toEqual(new Set([...ips, 'tangled']));
  expect(ports.map((port) => port.allowed_address_pairs.map(({ ip_address }) => ip_address).sort())).toEqual([
    [],
    [],
    ['10.0.0.5', '10.128.0.0/14'],
    ['9.0.0.200'],
  ]);
  expect(ports.map(({ security_groups }) => security_groups.length)).toEqual([1, 0, 1, 1]);
  expect(ports[1].network_id).toBe(open.id);
  expect(ports[3].tags.sort()).toEqual(['nfs', 'openshiftClusterID=demo-abcde', 'team=a']);

  const server = (await project.servers()).find(({ name }) => name === 'tangled');
  expect(server).toMatchObject({
    metadata: { owner: 'ops' },
    config_drive: 'True',
    tags: expect.arrayContaining(['team=a']),
  });
  expect([providerID, type, region, zone]).toEqual([`openstack:///${server.id}`, 'Large-8-CPU', 'RegionOne', 'nova']);
  expect((await project.serverGroups()).find(({ name }) => name.endsWith('master')).members).toEqual([server.id]);
});

test('killed after each write, create makes one server with its ports, and delete leaves none', async () => {
  const { id } = await project.network('second', '10.2.0.0/24');
  const machine = site.machine('mortal');
  machine.spec.providerSpec.value.networks.push({ uuid: id, noAllowedAddressPairs: true });
  expect(await killAfterEachWrite(async (front) => (await site.open(front)).create(machine, token))).toHaveLength(5);
  expect(await ofMachine('mortal')).toEqual(['ports mortal-0', 'ports mortal-1', 'servers mortal']);
  expect((await portsOf('mortal'))[0].allowed_address_pairs).toMatchObject([{ ip_address: '10.128.0.0/14' }]);
  expect(await killAfterEachWrite(async (front) => removed(await site.open(front), machine))).toHaveLength(3);
  expect(await ofMachine('mortal')).toEqual([]);
});

test('a create whose answer was lost is not sent again while Nova may still act on it', async () => {
  const front = await testFront();
  const [provider, machine] = [await site.open(front), site.machine('slow')];
  let arrive;
  front.spoil(/POST nova/, 1, (_, pass) => ((arrive = pass), { status: 504 }));
  for (let attempt = 0; attempt < 2; attempt++) await expect(provider.create(machine, token)).rejects.toThrow('504');
  await arrive();
  await provider.create(machine, token);
  expect(await ofMachine('slow')).toEqual(['ports slow-0', 'servers slow']);
});

test('a server that is stopped or deleted behind its back is noticed by one list for all Machines', async () => {
  const [front, heard, watching] = [await testFront(), [], new AbortController()];
  const provider = await site.open(front);
  onTestFinished(() => watching.abort());
  provider.watch((name) => heard.push(name), watching.signal);
  const machine = await settled(provider, site.machine('watched'));
  const path = `servers/${machine.spec.providerID.split('/').at(-1)}`;

  await expect
    .poll(async () => {
      const from = front.calls.length;
      await provider.find(machine);
      return front.calls.slice(from).filter((line) => !line.includes('changes-since'));
    })
    .toEqual([]);

  // A Machine of its name whose own server is gone has no claim to this one.
  const providerID = 'openstack:///00000000-0000-4000-8000-000000000000';
  expect(await (await site.open(front)).delete({ ...machine, spec: { providerID } })).toBe(true);
  expect(await ofMachine('watched')).toEqual(['ports watched-0', 'servers watched']);

  await project.call('nova', 'PUT', path, { server: { name: 'renamed' } });
  await project.call('nova', 'POST', `${path}/action`, { 'os-stop': null });
  await expect
    .poll(() => provider.find(machine))
    .toMatchObject({ state: 'stopped', message: expect.stringContaining('SHUTOFF') });

  // Nor has a copy of the Machine under another name.
  expect(await provider.delete({ ...machine, metadata: { name: 'copy' } })).toBe(true);
  heard.length = 0;
  await project.call('nova', 'DELETE', path);
  await expect.poll(() => provider.find(machine)).toBeUndefined();
  expect(heard).toContain('watched');
  await removed(provider, machine);
  expect(await ofMachine('watched')).toEqual([]);
});

test("a changed Secret takes effect, and another project's is never taken for a loss of all servers", async () => {
  const [provider, machine] = [await site.open(), site.machine('never-made')];
  expect(await provider.find(machine)).toBeUndefined();
  await site.giveCredentials(await newProject());
  await expect(provider.find(machine)).rejects.toThrow(`but the cluster is in project ${project.projectID}`);
  await site.giveCredentials(project);
  expect(await provider.find(machine)).toBeUndefined();
});

describe("the cloud's refusals come in its own words", () => {
  test('no valid host', async () => {
    const provider = await site.open();
    const machine = await settled(provider, site.machine('homeless', 'worker', { flavor: 'fits-nowhere' }), 'error');
    expect((await provider.find(machine)).message).toMatch(
      /^Nova has server homeless in state ERROR: No valid host was found/,
    );
  });

  test('a quota, which is worth trying again', async () => {
    const provider = await site.open();
    await project.setQuota({ nova: { cores: 1 } });
    onTestFinished(() => project.setQuota({ nova: { cores: -1 } }));
    const error = await provider.create(site.machine('greedy'), token).catch((thrown) => thrown);
    expect(error.message).toMatch(/^Nova could not create server greedy: Quota exceeded for cores: Requested 2/);
    expect(error).not.toBeInstanceOf(InvalidConfiguration);
  });

  test.each([
    [{ keyName: 'lost' }, 'Invalid key_name provided'],
    [{ flavor: 'tiny' }, 'there is no flavor called "tiny"'],
    [{ image: '00000000-0000-4000-8000-000000000000' }, 'there is no image called'],
    [{ serverGroupName: 'none' }, 'there is no server group called "none"'],
    [{ networks: [] }, "networks must have a port on the cluster's subnet"],
    [{ primarySubnet: 'other' }, 'primarySubnet must be'],
  ])('%j, which is not', async (fields, message) => {
    const error = await (await site.open())
      .create(site.machine('wrong', 'worker', fields), token)
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InvalidConfiguration);
    expect(error.message).toContain(message);
  });
});

test('Nova takes the request for a root volume, which it cannot make here', async () => {
  const fields = { flavor: 'diskless', image: undefined, rootVolume: { sourceUUID: 'blank', diskSize: 30 } };
  const { providerID } = await (await site.open()).create(site.machine('on-volume', 'worker', fields), token);
  const { server } = await project.call('nova', 'GET', `servers/${providerID.split('/').at(-1)}`);
  expect(server.image).toBe('');
});
