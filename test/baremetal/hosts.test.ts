import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Label, MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { Secrets } from '../../src/api/resources.ts';
import { IRONIC_SECRET } from '../../src/providers/baremetal/ironic/secret.ts';
import { openBareMetal } from '../../src/providers/baremetal/provider.ts';
import { slipwayJson } from '../support/cli.ts';
import { providerConformance } from '../support/conformance.ts';
import { conditionOf } from '../support/machines.ts';
import { BMC_LOGIN, FILES, IMAGE, MACHINE_NETWORK, SERVERS } from './bed/layout.ts';
import { startHostSite } from './host-site.ts';

const WRONG = 'not-the-password';
let site;

beforeAll(async () => {
  site = await startHostSite([5, 6, 9, 13, 14, 15]);
  for (const index of [9, 13]) await site.addHost(index, `spare-${index}`, {}, { labels: { pool: 'spare' } });
});
afterAll(() => site?.stop());

describe.concurrent('a host', () => {
  test('on virtual media is inspected through Redfish, and boots a live ISO with its user data', async ({ expect }) => {
    const host = await site.addHost(6, 'live', {
      online: true,
      inspectionMode: 'fast',
      image: { url: `${FILES}/live.iso`, format: 'live-iso' },
      userData: await site.secretWith('live-user', { value: 'hello' }),
    });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned' });
    expect((await host.get()).status.hardware).toMatchObject({ ramMebibytes: 16_384, cpu: { count: 8 } });
    await expect.poll(site.bed.server(6).state).toMatchObject({ boots: ['live ISO with hello'] });
  });

  test.for([
    ['ipmi', 15, 'does not answer, or refuses the login in Secret login-ipmi-bmc-secret'],
    ['redfish', 5, 'refuses the login in Secret login-redfish-bmc-secret'],
  ])(
    'on %s with a wrong password says so, and recovers as soon as it is right',
    async ([kind, index, words], { expect }) => {
      const host = await site.addHost(
        index,
        `login-${kind}`,
        { externallyProvisioned: true },
        { bmc: { password: WRONG } },
      );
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
      expect((await site.bed.server(index).state()).boots).toEqual([]);
    },
  );

  test("whose MAC address is another node's is not registered", async ({ expect }) => {
    const { uuid } = await site.ironic.request('POST', '/nodes', { name: 'strangers', driver: 'redfish' });
    await site.ironic.request('POST', '/ports', { node_uuid: uuid, address: SERVERS[12].nics[1].mac });
    const host = await site.addHost(12, 'twin', { bootMACAddress: SERVERS[12].nics[1].mac });
    await expect
      .poll(host.look)
      .toMatchObject({ error: expect.stringMatching(/belongs to another node.*: strangers$/) });
    await host.delete();
    await expect.poll(host.look).toMatchObject({ state: 'gone' });
    expect(await site.ironic.get(`/nodes/${uuid}`)).toMatchObject({ maintenance: false });
  });
});

test.each([
  ['a wrong password', { password: WRONG }, /^Ironic at \S+ refuses the credentials: 401/],
  ['no login', { username: undefined }, /^Ironic at \S+ refuses the credentials: 401/],
  ['an unknown authority', { ca: undefined }, /^cannot reach Ironic at \S+ self-signed certificate/],
])('Ironic is out of reach with %s, and that is said', async (_, spoilt, message) => {
  expect((await site.bed.ironic(site.bed.secure).get('/drivers')).drivers).toHaveLength(2);
  await expect(site.bed.ironic({ ...site.bed.secure, ...spoilt }).get('/drivers')).rejects.toThrow(message);
});

test('a host that Ironic is away for has no error, and the report names the cause', async () => {
  const { client, kubeconfig } = site.api;
  const pointAt = (url) => client.patch(Secrets, IRONIC_SECRET, { stringData: { url } });
  await pointAt(site.bed.secure.url);
  const host = await site.addHost(14, 'patient', { externallyProvisioned: true });
  const causes = async () => (await slipwayJson(['diagnose', '--kubeconfig', kubeconfig])).report.causes;
  await expect.poll(async () => conditionOf(await host.get(), 'Manageable')?.status).toBe('Unknown');
  expect(await causes()).toContainEqual(
    expect.objectContaining({
      message: expect.stringMatching(/patient is still registering: cannot reach Ironic at/),
      remedy: expect.stringContaining('Secret ironic'),
    }),
  );
  expect(await host.look()).toMatchObject({ status: 'OK' });
  await pointAt(site.bed.plain.url);
  await expect.poll(host.look).toMatchObject({ state: 'externally provisioned', status: 'OK' });
});

providerConformance('bare-metal', {
  open: () => openBareMetal({ client: site.api.client, userData: (hostname, token) => `${hostname} ${token}` }),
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
