// The controller and the provider against a real API server, Ironic and BMCs. No cluster is installed.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Label, MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { BareMetalHosts, ClusterOperators, Secrets } from '../../src/api/resources.ts';
import { ironicSecret } from '../../src/providers/baremetal/ironic/secret.ts';
import { bmcSecret, hostManifest } from '../../src/providers/baremetal/manifests.ts';
import { openBareMetal } from '../../src/providers/baremetal/provider.ts';
import { pause } from '../../src/system/waiting.ts';
import { startApiServer } from '../support/api-server.ts';
import { hostOn } from '../support/bare-metal.ts';
import { slipway } from '../support/cli.ts';
import { providerConformance } from '../support/conformance.ts';
import { conditionOf } from '../support/machines.ts';
import { emptyIronic, reachBed, removeNode } from './access.ts';
import { BMC_LOGIN, FILES, hostEntry, IMAGE, MACHINE_NETWORK, SERVERS } from './bed/layout.ts';

const WRONG = 'not-the-password';
let api, bed, ironic, operator;

async function addHost(index, name, spec = {}, { bmc, labels, annotations } = {}) {
  const entry = { ...hostEntry(index, name, 'worker', bmc), automatedCleaningMode: 'disabled', online: false, ...spec };
  const host = hostManifest(entry);
  await api.client.apply(Secrets, bmcSecret(entry));
  await api.client.apply(BareMetalHosts, { ...host, metadata: { ...host.metadata, labels, annotations } });
  return hostOn(api.client, name);
}

async function secretWith(name, stringData) {
  await api.client.apply(Secrets, { metadata: { namespace, name }, stringData });
  return { name };
}

const nodeOf = async (host) => ironic.get(`/nodes/${(await host.get()).status.provisioning.ID}`);

beforeAll(async () => {
  [api, bed] = await Promise.all([startApiServer(), reachBed()]);
  ironic = bed.ironic(bed.plain);
  await emptyIronic(ironic);
  await bed.reset([5, 6, 8, 9, 10, 11, 12, 13, 14, 15]);
  operator = slipway(['operator', '--kubeconfig', api.kubeconfig, '--only', 'baremetal']);
  while (!conditionOf(await api.client.get(ClusterOperators, { name: 'baremetal' }), 'Available')) await pause(100);
  await api.client.apply(Secrets, ironicSecret({ ...bed.plain, owner: 'tests' }));
  for (const index of [13, 14]) await addHost(index, `spare-${index}`, {}, { labels: { pool: 'spare' } });
});

afterAll(async () => {
  operator?.kill();
  await operator;
  await api?.stop();
});

describe.concurrent('a host', () => {
  test('on IPMI is inspected, cleaned, written, rebooted, erased and deleted', async ({ expect }) => {
    const networkData = { links: [], networks: [], services: [{ type: 'dns', address: '10.0.0.1' }] };
    const server = bed.server(11);
    const host = await addHost(11, 'ipmi', {
      online: true,
      automatedCleaningMode: 'metadata',
      image: IMAGE,
      rootDeviceHints: { deviceName: '/dev/sda', minSizeGigabytes: 100, rotational: false },
      userData: await secretWith('ipmi-user', { userData: 'grüß "dich"\n' }),
      networkData: await secretWith('ipmi-net', { networkData: JSON.stringify(networkData) }),
      metaData: await secretWith('ipmi-meta', { metaData: 'rack: r7' }),
    });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', status: 'OK', poweredOn: true });
    expect((await host.get()).status.hardware).toMatchObject({
      hostname: 'server-11.dhcp.test',
      ramMebibytes: 16_384,
      cpu: { count: 8, clockMegahertz: 2400 },
      nics: SERVERS[11].nics.map((nic, index) => ({ ...nic, pxe: index === 0 })),
      storage: [{ type: 'SSD', sizeBytes: 240e9 }, { type: 'HDD' }],
    });
    expect(await server.state()).toMatchObject({
      boots: ['inspection', 'agent', 'agent', 'disk'],
      disk: {
        image: IMAGE.url,
        hints: { name: 's== /dev/sda', size: '>= 100', rotational: false },
        userData: 'grüß "dich"\n',
        networkData,
        metaData: { 'metal3-name': 'ipmi', rack: 'r7' },
      },
    });

    await host.annotate({ 'reboot.metal3.io': '' });
    await expect.poll(async () => (await server.state()).boots.slice(3)).toEqual(['disk', 'disk']);
    await host.delete();
    await expect.poll(host.look).toMatchObject({ state: 'gone' });
    expect(await server.state()).toMatchObject({ isOn: false });
    expect(await server.state()).not.toHaveProperty('disk');
    expect(await ironic.get('/nodes/tests~openshift-machine-api~ipmi')).toBeUndefined();
  });

  test('on virtual media is inspected through Redfish, and boots a live ISO with its user data', async ({ expect }) => {
    const host = await addHost(6, 'live', {
      online: true,
      inspectionMode: 'fast',
      image: { url: `${FILES}/live.iso`, format: 'live-iso' },
      userData: await secretWith('live-user', { value: 'hello' }),
    });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned' });
    expect((await host.get()).status.hardware).toMatchObject({ ramMebibytes: 16_384, cpu: { count: 8 } });
    await expect.poll(bed.server(6).state).toMatchObject({ boots: ['live ISO with hello'] });
  });

  test.for([
    ['ipmi', 15, 'does not answer, or refuses the login in Secret login-ipmi-bmc-secret'],
    ['redfish', 5, 'refuses the login in Secret login-redfish-bmc-secret'],
  ])(
    'on %s with a wrong password says so, and recovers as soon as it is right',
    async ([kind, index, words], { expect }) => {
      const host = await addHost(index, `login-${kind}`, { externallyProvisioned: true }, { bmc: { password: WRONG } });
      const refusal = (type) => ({ error: expect.stringContaining(`${type}: the BMC ${words}`) });
      await expect.poll(host.look).toMatchObject({ state: 'registering', ...refusal('registration error') });
      expect((await host.look()).waiting).toMatch(/^The next try is at /);
      // The next try is at least a minute away, which is longer than these waits.
      const soon = { timeout: 45_000 };
      await host.setPassword(`${BMC_LOGIN.password}\n`);
      await expect.poll(host.look, soon).toMatchObject({ state: 'externally provisioned', status: 'OK' });
      await host.setPassword(WRONG);
      await expect.poll(host.look, soon).toMatchObject(refusal('provisioned registration error'));
      expect(JSON.stringify(await host.get())).not.toMatch(/sesame|not-the/);
      await host.setPassword(BMC_LOGIN.password);
      await expect.poll(host.look, soon).toMatchObject({ status: 'OK', error: undefined });
      expect((await bed.server(index).state()).boots).toEqual([]);
    },
  );

  test('that hangs in inspection shows its deadline, then its error, and can be inspected again', async ({
    expect,
  }) => {
    await bed.server(8).hold();
    const host = await addHost(8, 'slow');
    const waiting = expect.stringMatching(/^Ironic is waiting for the host to boot its ramdisk.*; the deadline is 2/);
    await expect.poll(host.look).toMatchObject({ state: 'inspecting', status: 'OK', waiting });
    await host.annotate({ 'slipway.io/inspection-timeout': '1s' });
    const error = expect.stringMatching(/^inspection error: inspecting did not end within 1s/);
    await expect.poll(host.look).toMatchObject({ state: 'inspecting', error });

    await bed.server(8).release();
    await host.annotate({ 'slipway.io/inspection-timeout': null, 'inspect.metal3.io': '' });
    await expect.poll(host.look).toMatchObject({ state: 'available', status: 'OK', annotations: [] });
    const before = (await bed.server(8).state()).boots.length;
    await host.annotate({ 'inspect.metal3.io': '' });
    await expect.poll(async () => (await bed.server(8).state()).boots.length).toBe(before + 1);
    await expect.poll(host.look).toMatchObject({ state: 'available', status: 'OK', annotations: [] });
  });

  test('whose ramdisk never comes for the image is deprovisioned at its deadline', async ({ expect }) => {
    await bed.server(12).hold();
    const host = await addHost(12, 'stuck', { online: true, inspectionMode: 'disabled', image: IMAGE });
    await expect.poll(host.look).toMatchObject({ waiting: expect.stringContaining('to boot and write the image') });
    await host.annotate({ 'slipway.io/provisioning-timeout': '1s' });
    await expect.poll(() => nodeOf(host)).toMatchObject({ provision_state: 'available', power_state: 'power off' });
    expect((await host.look()).error).toMatch(/^provisioning error: .*provisioning did not end within 1s/);
  });

  test('whose image has another checksum says so, and is provisioned once that is corrected', async ({ expect }) => {
    const image = { ...IMAGE, checksum: 'f'.repeat(64) };
    const host = await addHost(9, 'spoilt', { online: true, inspectionMode: 'disabled', image });
    const error = expect.stringMatching(`^provisioning error: .*the image's checksum is ${IMAGE.checksum}`);
    await expect.poll(host.look).toMatchObject({ state: 'available', error });
    await host.patch({ spec: { image: IMAGE } });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', status: 'OK' });
  });

  test('keeps its disk and power when it is detached, or Ironic forgets it', async ({ expect }) => {
    const host = await addHost(10, 'kept', { online: true, inspectionMode: 'disabled', image: IMAGE });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned' });
    const running = { isOn: true, disk: { image: IMAGE.url }, boots: ['agent', 'disk'] };

    await host.annotate({ 'baremetalhost.metal3.io/detached': '' });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', status: 'detached' });
    expect(await nodeOf(host)).toBeUndefined();
    await host.annotate({ 'baremetalhost.metal3.io/detached': null });
    await expect
      .poll(() => nodeOf(host))
      .toMatchObject({ extra: { slipway_registration: expect.stringMatching(/./) } });
    await removeNode(ironic, (await nodeOf(host)).uuid);
    await host.annotate({ nudge: '' });
    await expect.poll(() => nodeOf(host)).toMatchObject({ provision_state: 'manageable' });
    expect(await bed.server(10).state()).toMatchObject(running);

    await host.annotate({ 'reboot.metal3.io/fence': '{"mode":"hard"}' });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', poweredOn: false });
    await host.annotate({ 'reboot.metal3.io/fence': null });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', poweredOn: true });
    await host.patch({ spec: { image: null, online: false } });
    await expect.poll(host.look).toMatchObject({ state: 'available', status: 'OK', poweredOn: false });
  });

  test("whose MAC address is another node's is not registered", async ({ expect }) => {
    const { uuid } = await ironic.request('POST', '/nodes', { name: 'strangers', driver: 'redfish' });
    await ironic.request('POST', '/ports', { node_uuid: uuid, address: SERVERS[12].nics[1].mac });
    const host = await addHost(12, 'twin', { bootMACAddress: SERVERS[12].nics[1].mac });
    await expect
      .poll(host.look)
      .toMatchObject({ error: expect.stringMatching(/belongs to another node.*: strangers$/) });
    await host.delete();
    await expect.poll(host.look).toMatchObject({ state: 'gone' });
    expect(await ironic.get(`/nodes/${uuid}`)).toMatchObject({ maintenance: false });
  });
});

test.each([
  ['a wrong password', { password: WRONG }, /^Ironic at \S+ refuses the credentials: 401/],
  ['no login', { username: undefined }, /^Ironic at \S+ refuses the credentials: 401/],
  ['an unknown authority', { ca: undefined }, /^cannot reach Ironic at \S+ self-signed certificate/],
])('Ironic is out of reach with %s, and that is said', async (_, spoilt, message) => {
  expect((await bed.ironic(bed.secure).get('/drivers')).drivers).toHaveLength(2);
  await expect(bed.ironic({ ...bed.secure, ...spoilt }).get('/drivers')).rejects.toThrow(message);
});

providerConformance('bare-metal', {
  open: () => openBareMetal({ client: api.client, userData: (hostname, token) => `${hostname} ${token}` }),
  machine: (name) => {
    const hostSelector = { matchLabels: { pool: 'spare' } };
    const value = {
      kind: 'BareMetalMachineProviderSpec',
      image: IMAGE,
      hostSelector,
      machineNetworks: [MACHINE_NETWORK],
    };
    return { metadata: { namespace, name, labels: { [Label.cluster]: 'tests' } }, spec: { providerSpec: { value } } };
  },
});
