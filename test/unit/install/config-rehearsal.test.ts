import { expect, test } from 'vitest';
import { config, errorsOf, PULL_SECRET, plan, remarksOf } from './configs.ts';

const on = (platform, fields = {}) =>
  config({ baseDomain: 'example.test', pullSecret: PULL_SECRET, platform, ...fields });
const refusals = (text) =>
  plan(text, true)
    .remarks.filter(({ kind }) => kind === 'refused')
    .map(({ path, message }) => `${path}: ${message}`);

const NETWORK_ID = '3f2c1d9e-8b7a-4c6d-9e5f-0a1b2c3d4e5f';
const vips = { apiVIPs: ['10.0.0.5'], ingressVIP: '10.0.0.7' };
const ironic = {
  ironic: { url: 'https://192.0.2.5:6385' },
  clusterOSImage: `http://192.0.2.5/os.raw?sha256=${'a'.repeat(64)}`,
};
const host = (number, role) => ({
  name: `host-${number}`,
  role,
  bootMACAddress: `52:54:00:00:00:0${number}`,
  bmc: { address: `ipmi://bmc-${number}.example.test`, username: 'admin', password: 'sesame' },
});
const hosts = [host(1), host(2, 'worker'), host(3, 'master'), host(4), host(5), host(6)];

test('what a real install would refuse is listed with its line, and the rehearsal goes on', () => {
  const text =
    'apiVersion: v1\nbaseDomain: example.test\nmetadata: { name: demo }\nfips: true\nplatform:\n  none:\nsshKey: later\n';
  expect(plan(text, true).plan).toMatchObject({ platform: 'none', nodes: 'simulated' });
  expect(plan(text, true).remarks.map(({ line, kind, path }) => `${line} ${kind} ${path}`)).toEqual([
    '4 refused fips',
    '7 not-exercised sshKey',
    '7 refused sshKey',
  ]);
});

test('hosts without a role fill the masters first, and their passwords go nowhere', () => {
  const planned = plan(on({ baremetal: { ...vips, hosts } }), true);
  expect(planned.plan.masters.hosts).toEqual(['host-1', 'host-3', 'host-4']);
  expect(planned.plan.workers.hosts).toEqual(['host-2', 'host-5', 'host-6']);
  expect(JSON.stringify(planned)).not.toContain('sesame');
});

test.each([
  [{ hosts: hosts.slice(0, 5) }, 'not enough hosts found (2) to support all the configured Compute replicas (3)'],
  [{ hosts: [...hosts, { ...host(7), bootMACAddress: host(1).bootMACAddress }] }, 'hosts[6].bootMACAddress: Duplicate'],
  [{ hosts: [...hosts, { ...host(7), bootMACAddress: 'none' }] }, 'invalid MAC address'],
  [{ hosts: [...hosts, { ...host(7), bmc: { address: 'x', username: 'y' } }] }, 'bmc.password: Required value'],
  [{ apiVIPs: [] }, 'must specify at least one VIP for the API'],
  [{ apiVIPs: ['10.0.0.7'] }, 'must not be one of the Ingress VIPs'],
  [{ apiVIPs: ['192.0.2.1'] }, 'in one of the machine networks'],
  [{ apiVIPs: ['10.0.0.5', '10.0.0.6'] }, 'one must be an IPv4 address, the other an IPv6'],
  [{ provisioningNetworkCIDR: '10.0.1.0/24' }, 'cannot overlap with machine network'],
])('bare metal case %#: %s', (settings, message) => {
  expect(refusals(on({ baremetal: { ...vips, ...ironic, hosts, ...settings } }))).toEqual([
    expect.stringContaining(message),
  ]);
});

test('two hosts of one name stop even a rehearsal, whose Nodes take those names', () => {
  const text = on({ baremetal: { ...vips, hosts: [host(1), { ...host(2), name: 'host-1' }] } });
  expect(errorsOf(text, true)).toEqual([expect.stringContaining('hosts[1].name: Duplicate value: "host-1"')]);
});

test("an OpenStack pool's own settings replace the platform's defaults", () => {
  const openstack = {
    computeFlavor: 'm1.large',
    lbFloatingIP: '192.0.2.1',
    defaultMachinePlatform: { additionalNetworkIDs: [NETWORK_ID, NETWORK_ID] },
  };
  const own = { type: 'Big flavor (8 CPU)', additionalNetworkIDs: [NETWORK_ID], zones: ['a'] };
  const text = on({ openstack }, { compute: [{ name: 'worker', platform: { openstack: own } }] });
  expect(plan(text, true).plan).toMatchObject({
    masters: { instanceType: 'm1.large', additionalNetworks: 2 },
    workers: { instanceType: 'Big-flavor-8-CPU', additionalNetworks: 1 },
  });
  expect(remarksOf(text, true)).toEqual(
    expect.arrayContaining([
      'not-exercised platform.openstack.lbFloatingIP',
      'not-exercised compute[0].platform.openstack.zones',
    ]),
  );
});

test("another platform's settings are listed as unchecked, and never kept", () => {
  const planned = plan(on({ vsphere: { vcenters: [{ server: 'vc.example.test', password: 'sesame' }] } }), true);
  expect(planned.remarks).toContainEqual(
    expect.objectContaining({
      path: 'platform.vsphere.vcenters',
      message: expect.stringContaining('neither checked nor used'),
    }),
  );
  expect(JSON.stringify(planned)).not.toContain('sesame');
});

test('a key in the wrong case is read as upstream reads it, and any other slip is still an error', () => {
  const text = on({ none: {} }, { Compute: [{ name: 'worker', Replicas: 0 }] });
  expect(plan(text, true).plan.workers.replicas).toBe(0);
  expect(remarksOf(text, true)).toContain('mapped Compute');
  expect(errorsOf(text.replace('Replicas', 'replics'), true)).toEqual([
    expect.stringContaining('did you mean "replicas"'),
  ]);
});

test('of several networks of one family, the first is used', () => {
  const text = on({ none: {} }, { networking: { machineNetwork: [{ cidr: '10.1.0.0/24' }, { cidr: '10.2.0.0/24' }] } });
  expect(plan(text, true).plan.networking.machineNetworks).toEqual(['10.1.0.0/24']);
  expect(remarksOf(text, true)).toContain('not-exercised networking.machineNetwork[1].cidr');
});
