import fc from 'fast-check';
import { expect, test } from 'vitest';
import { config, errorsOf, plan } from './configs.ts';

const machine = (...cidrs) => ({ machineNetwork: cidrs.map((cidr) => ({ cidr })) });
const service = (...serviceNetwork) => ({ serviceNetwork });
const cluster = (cidr, hostPrefix) => ({ clusterNetwork: [{ cidr, hostPrefix }] });
const dual = {
  ...machine('10.0.0.0/16', 'FD00:0::/64'),
  ...service('172.30.0.0/16', 'fd02::/112'),
  clusterNetwork: [{ cidr: '10.128.0.0/14', hostPrefix: 23 }, { cidr: 'fd01::/48' }],
};
const ipv6 = { ...machine('fd00::/64'), ...service('fd02::/112'), ...cluster('fd01::/48', 64) };

test('dual stack is planned with each address in its usual spelling', () => {
  expect(plan(config({ networking: dual })).plan.networking).toEqual({
    machineNetworks: ['10.0.0.0/16', 'fd00::/64'],
    serviceNetworks: ['172.30.0.0/16', 'fd02::/112'],
    clusterNetworks: [
      { cidr: '10.128.0.0/14', hostPrefix: 23 },
      { cidr: 'fd01::/48', hostPrefix: 64 },
    ],
  });
});

test('the older keys are read', () => {
  const clusterNetworks = [{ cidr: '10.4.0.0/16', hostSubnetLength: 8 }];
  const networking = { machineCIDR: '10.1.0.0/24', serviceCIDR: '10.2.0.0/16', clusterNetworks };
  expect(plan(config({ networking })).plan.networking).toEqual({
    machineNetworks: ['10.1.0.0/24'],
    serviceNetworks: ['10.2.0.0/16'],
    clusterNetworks: [{ cidr: '10.4.0.0/16', hostPrefix: 24 }],
  });
});

test.each([
  [machine('10.0.0.0'), 'invalid CIDR address'],
  [machine('010.0.0.0/16'), 'invalid CIDR address'],
  [machine('10.0.0.0/33'), 'invalid CIDR address'],
  [machine('0.0.0.0/0'), 'address must be specified'],
  [machine('127.0.0.0/24'), 'the reserved range 127.0.0.0/8'],
  [machine('10.0.0.0/29'), 'has addresses for 5 machines'],
  [machine('10.0.0.0/24', '10.1.0.0/24'), 'only one IPv4 machine network'],
  [{ machineNetwork: ['10.0.0.0/16'] }, 'with a key such as "cidr:"'],
  [{ ...machine('wrong'), ...service('10.0.0.0/16') }, 'invalid CIDR address'],
  [service('10.0.4.0/24'), 'service network must not overlap with the default machine network'],
  [service('172.32.0.0/11'), 'from /12 to /29'],
  [service('172.30.0.0/30'), 'from /12 to /29'],
  [cluster('10.128.0.0/14', 13), 'must not be larger size than CIDR'],
  [cluster('10.128.0.0/14', 31), 'at most 30'],
  [cluster('10.128.0.0/21', 23), 'has 4 subnets of /23'],
  [{ ...ipv6, ...service('fd02::/64') }, 'from /108 to /125'],
  [{ ...ipv6, ...cluster('fd01::/48', 60) }, 'must be 64 for IPv6'],
  [{ ...ipv6, ...cluster('fd01::/47', 64) }, 'no IPv6 cluster network larger than /48'],
  [{ ...dual, ...service('172.30.0.0/16') }, 'requires an IPv6 network in this list'],
  [{ ...dual, ...service('fd02::/112', '172.30.0.0/16') }, 'the first network must be IPv4'],
])('%j gives exactly one error: %s', (networking, message) => {
  expect(errorsOf(config({ networking }))).toEqual([expect.stringContaining(message)]);
});

test('real nodes refuse IPv6', () => {
  const text = config({ networking: dual, controlPlane: { replicas: 1 }, platform: { local: { nodes: 'real' } } });
  expect(errorsOf(text)).toEqual([expect.stringContaining('real nodes have no IPv6')]);
});

test('only the additional networks in use are reserved, and wrong-address uses the first', () => {
  const using = (additionalNetworks) => ({
    compute: [{ name: 'worker', platform: { local: { additionalNetworks } } }],
  });
  const networking = machine('198.18.32.0/24');
  expect(errorsOf(config({ networking, ...using(1) }))).toEqual([]);
  expect(errorsOf(config({ networking, ...using(2) }))).toEqual([expect.stringContaining('network 198.18.32.0/19')]);
  const platform = { local: { faults: [{ kind: 'wrong-address' }] } };
  expect(errorsOf(config({ networking: machine('198.18.0.0/24'), platform }))).toHaveLength(1);
});

test('a config is accepted exactly when its machines fit both networks', () => {
  const sizes = [fc.integer({ min: 19, max: 30 }), fc.integer({ min: 14, max: 28 }), fc.nat(5000)] as const;
  const property = fc.property(...sizes, (prefix, hostPrefix, replicas) => {
    const networking = { ...machine(`10.0.0.0/${prefix}`), ...cluster('10.128.0.0/14', hostPrefix) };
    const fits = replicas + 3 <= Math.min(2 ** (32 - prefix) - 3, 2 ** (hostPrefix - 14));
    expect(errorsOf(config({ networking, compute: [{ name: 'worker', replicas }] })).length === 0).toBe(fits);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('the default cluster network makes room for the machines that are asked for', () => {
  const { networking } = plan(config({ compute: [{ name: 'worker', replicas: 1000 }] })).plan;
  expect(networking.clusterNetworks).toEqual([{ cidr: '10.128.0.0/14', hostPrefix: 24 }]);
});
