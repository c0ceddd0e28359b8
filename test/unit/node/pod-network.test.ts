import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cniConfig, masqueradeRules, routeChanges, routesTo } from '../../../src/node/agent/network-plan.ts';

const networks = { clusterNetworks: [{ cidr: '10.128.0.0/14' }, { cidr: 'fd01::/48' }] };
const node = (name, podCIDRs, ...addresses) => ({
  metadata: { name },
  spec: { podCIDRs },
  status: {
    addresses: [{ type: 'Hostname', address: name }, ...addresses.map((address) => ({ type: 'InternalIP', address }))],
  },
});

test("routes each other node's pods to its address of the same family", () => {
  const nodes = [
    node('self', ['10.128.0.0/23'], '10.0.0.10'),
    node('other', ['10.128.2.0/23', 'fd01:0:0:1::/64'], 'fd00::b', '10.0.0.11'),
  ];
  expect(routesTo(nodes, 'self', networks)).toEqual([
    { dst: '10.128.2.0/23', gateway: '10.0.0.11' },
    { dst: 'fd01:0:0:1::/64', gateway: 'fd00::b' },
  ]);
});

test.each([
  ['no podCIDRs', node('a', undefined, '10.0.0.11')],
  ['no address', node('a', ['10.128.2.0/23'])],
  ['text for an address', node('a', ['10.128.2.0/23'], 'dev')],
  ['a podCIDR outside the cluster network', node('a', ['10.0.0.0/24'], '10.0.0.11')],
  ['a podCIDR wider than the cluster network', node('a', ['10.128.0.0/9'], '10.0.0.11')],
])('makes no route for a Node with %s', (_, other) => {
  expect(routesTo([other], 'self', networks)).toEqual([]);
});

test('the changes turn any routes into the wanted ones, and touch none that is right', () => {
  const routes = fc.uniqueArray(
    fc.record({ dst: fc.constantFrom('a', 'b', 'c', 'd'), gateway: fc.constantFrom('x', 'y') }),
    {
      selector: ({ dst }) => dst,
    },
  );
  const asMap = (list) => new Map(list.map(({ dst, gateway }) => [dst, gateway]));
  const converges = (current, wanted) => {
    const table = asMap(current);
    for (const [action, dst, , gateway] of routeChanges(current, wanted)) {
      expect(table.get(dst)).not.toBe(asMap(wanted).get(dst));
      if (action === 'delete') table.delete(dst);
      else table.set(dst, gateway);
    }
    expect(table).toEqual(asMap(wanted));
  };
  fc.assert(fc.property(routes, routes, converges), { seed: 1 });
});

test('pods get an address and a default route in each family', () => {
  expect(cniConfig(['10.128.0.0/23', 'fd01::/64']).plugins[0].ipam).toMatchObject({
    ranges: [[{ subnet: '10.128.0.0/23' }], [{ subnet: 'fd01::/64' }]],
    routes: [{ dst: '0.0.0.0/0' }, { dst: '::/0' }],
  });
});

test('traffic is masqueraded only if it leaves the cluster network', () => {
  expect(masqueradeRules(['10.128.0.0/23'], networks)).toMatch(
    /ip daddr 10.128.0.0\/14 return.*ip6 daddr fd01::\/48 return.*ip saddr 10.128.0.0\/23 masquerade$/,
  );
});
