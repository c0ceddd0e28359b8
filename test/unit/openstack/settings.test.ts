import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allocationPools } from '../../../src/install/openstack/infrastructure.ts';
import { providerSpecFor } from '../../../src/install/openstack/provider-spec.ts';
import { instanceOf } from '../../../src/providers/openstack/instance.ts';
import { description, isOwned } from '../../../src/providers/openstack/ownership.ts';
import { readSpec } from '../../../src/providers/openstack/spec.ts';
import { config, errorsOf, PULL_SECRET, plan, remarksOf } from '../install/configs.ts';

const ID = '0b5e1c1e-3d6a-4c55-9a0e-5f1d2c3b4a59';
const LEAST = { clusterOSImage: 'debian', externalNetwork: 'public', computeFlavor: 'small' };

const on = (openstack, fields) =>
  config({
    baseDomain: 'example.test',
    pullSecret: PULL_SECRET,
    platform: { openstack: JSON.parse(JSON.stringify({ ...LEAST, ...openstack })) },
    ...fields,
  });
const specOf = (value) => readSpec({ metadata: { name: 'a' }, spec: { providerSpec: { value } } });

test("a pool's settings reach its providerSpec, over the platform's defaults", () => {
  const defaultMachinePlatform = { zones: ['a'], additionalNetworkIDs: [ID.toUpperCase()] };
  const own = {
    type: 'big',
    additionalNetworkIDs: [],
    additionalSecurityGroupIDs: [ID],
    rootVolume: { size: 50, types: ['ssd'] },
  };
  const text = on({ defaultMachinePlatform }, { compute: [{ name: 'worker', platform: { openstack: own } }] });
  const { cloud, apiVIP, nodes } = plan(text).plan;
  expect([apiVIP, nodes]).toEqual(['10.0.0.5', 'real']);
  const [master, worker] = ['master', 'worker'].map((role) =>
    specOf(providerSpecFor({ ...cloud, infraID: 'x' }, role)),
  );
  expect(master).toMatchObject({
    flavor: 'small',
    image: 'debian',
    availabilityZone: 'a',
    networks: [{ subnets: [{ filter: { name: 'x-nodes' } }] }, { uuid: ID, noAllowedAddressPairs: true }],
  });
  expect(worker).toMatchObject({
    flavor: 'big',
    rootVolume: { sourceUUID: 'debian', diskSize: 50, volumeType: 'ssd' },
    networks: [{}],
    securityGroups: [{ name: 'x-worker' }, { uuid: ID }],
  });
});

test.each([
  [{ clusterOSImage: undefined }, 'clusterOSImage: Required value'],
  [{ clusterOSImage: 'https://example.test/a.qcow2' }, 'clusterOSImage: Forbidden'],
  [{ clusterOSImageProperties: { hw_disk_bus: 'scsi' } }, 'clusterOSImageProperties: Forbidden'],
  [{ computeFlavor: undefined }, 'controlPlane.platform.openstack.type: Required value'],
  [{ externalNetwork: undefined }, 'externalNetwork: Required value'],
  [{ machinesSubnet: ID, externalDNS: ['192.0.2.53'] }, 'externalDNS: Forbidden'],
  [{ controlPlanePort: { fixedIPs: [{ subnet: { name: 'v4' } }, { subnet: { name: 'v6' } }] } }, 'exactly one subnet'],
  [{ apiFloatingIP: '192.0.2.1', lbFloatingIP: '192.0.2.2' }, 'lbFloatingIP: Forbidden'],
  [{ apiVIPs: ['10.0.0.1'], ingressVIPs: ['10.0.0.7'] }, 'its gateway'],
  [{ loadBalancer: { type: 'UserManaged' } }, 'loadBalancer: Forbidden'],
  [{ defaultMachinePlatform: { zones: ['a', 'b'] } }, 'zones: Forbidden'],
  [{ defaultMachinePlatform: { rootVolume: { size: 9, zones: ['a'] } } }, 'rootVolume.zones: Forbidden'],
])('%j is refused by name, and only noted in a rehearsal', (settings, message) => {
  expect(errorsOf(on(settings)).join('\n')).toContain(message);
  expect(errorsOf(on(settings), true)).toEqual([]);
});

test('a setting with no effect is noted', () => {
  expect(remarksOf(on({ ingressFloatingIP: '192.0.2.7' }))).toContain(
    'not-exercised platform.openstack.ingressFloatingIP',
  );
});

test("a providerSpec's fields that are not carried out are refused by name, unless they are empty", () => {
  const least = { kind: 'OpenstackProviderSpec', flavor: 'small', image: 'debian' };
  expect(
    specOf({ ...least, trunk: false, floatingIP: '', keyName: '', additionalBlockDevices: [] }).keyName,
  ).toBeUndefined();
  const unsupported = {
    trunk: true,
    floatingIP: '192.0.2.1',
    sshUserName: 'core',
    userDataSecret: { name: 'worker-user-data' },
    additionalBlockDevices: [{ name: 'etcd' }],
    cloudName: 'other',
    image: '',
  };
  for (const [key, value] of Object.entries(unsupported))
    expect(() => specOf({ ...least, [key]: value })).toThrow(`spec.providerSpec.value.${key}: `);
});

test('the address pools hold all of a network but its ends, its gateway and the VIP', () => {
  const last = (address) => Number(address.split('.')[3]);
  for (let vip = 18; vip <= 30; vip++) {
    const pooled = allocationPools('10.0.0.16/28', `10.0.0.${vip}`).flatMap(({ start, end }) =>
      Array.from({ length: last(end) - last(start) + 1 }, (_, index) => last(start) + index),
    );
    expect(pooled).toEqual(Array.from({ length: 13 }, (_, index) => 18 + index).filter((one) => one !== vip));
  }
});

test("addresses come in one order whatever the ports' order, with the machine network's first or not at all", () => {
  const server = {
    id: 'i',
    name: 'a',
    status: 'ACTIVE',
    metadata: {},
    flavor: { original_name: 's' },
    addresses: {},
    'OS-EXT-AZ:availability_zone': 'z',
  };
  const fixed = fc.record({ subnet_id: fc.uuid(), ip_address: fc.oneof(fc.ipV4(), fc.ipV6()) });
  const addressesOf = (list) =>
    instanceOf(
      { subnetID: 'own', region: 'r' },
      server,
      list.map((one) => ({ fixed_ips: [one] })),
    ).addresses.filter(({ type }) => type === 'InternalIP');
  fc.assert(
    fc.property(fc.array(fixed), fc.ipV4(), (others, ip_address) => {
      const all = [...others, { subnet_id: 'own', ip_address }];
      expect(addressesOf(all)[0].address).toBe(ip_address);
      expect(addressesOf(all.toReversed())).toEqual(addressesOf(all));
      expect(addressesOf(others)).toEqual([]);
    }),
    { seed: 6 },
  );
});

test('a cluster owns nothing of one whose name begins with its own', () => {
  const marked = (infraID, machine) => ({ tags: [], description: description(infraID, machine) });
  expect(
    [marked('a-1'), marked('a-1', 'm'), marked('a-10'), marked('a-1-x', 'm')].map((one) => isOwned('a-1', one)),
  ).toEqual([true, true, false, false]);
});
