import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Store } from '../../../src/kube/store.ts';
import { findLink } from '../../../src/operators/machine-api/link.ts';

function storeOf(objects) {
  const store = new Store();
  store['replace'](objects);
  return store;
}

const host = (name, providerID, ips = [], hostname = name) => ({
  metadata: { name },
  spec: { providerID },
  status: {
    addresses: [...ips.map((address) => ({ type: 'InternalIP', address })), { type: 'Hostname', address: hostname }],
  },
});

function outcome(machines, nodes) {
  const link = findLink(machines[0], storeOf(nodes), storeOf(machines));
  return link.node?.metadata.name ?? link.reason;
}

test.each([
  [
    'providerID beats an address',
    [host('m', 'p1', ['10.0.0.1'])],
    [host('a', undefined, ['10.0.0.1']), host('b', 'p1')],
    'b',
  ],
  [
    'any shared address will do',
    [host('m', undefined, ['10.1.0.1', '10.0.0.1'])],
    [host('a', undefined, ['10.2.0.1', '10.0.0.1'])],
    'a',
  ],
  ['IPv6 in another spelling', [host('m', undefined, ['fd00:0:0::0A'])], [host('a', undefined, ['fd00::a'])], 'a'],
  [
    'a host name, in any case',
    [host('m', undefined, ['10.1.0.1'], 'A.example.')],
    [host('a.example', undefined, ['10.0.0.1'])],
    'a.example',
  ],
  [
    'a name settles a shared address',
    [host('m', undefined, ['10.0.0.1'], 'b')],
    [host('a', undefined, ['10.0.0.1']), host('b', undefined, ['10.0.0.1'])],
    'b',
  ],
  ['differing providerIDs', [host('m', 'p1', ['10.0.0.1'])], [host('m', 'p2', ['10.0.0.1'])], 'ProviderIDMismatch'],
  [
    'two Machines of one name',
    [host('m', undefined, [], 'a'), host('n', undefined, [], 'a')],
    [host('a')],
    'AmbiguousNode',
  ],
  ['nothing in common', [host('m')], [host('a')], 'NoNode'],
])('%s', (_name, machines, nodes, expected) => {
  expect(outcome(machines, nodes)).toBe(expected);
});

test('no Node goes to two Machines, or to one with another providerID', () => {
  const traits = fc.tuple(
    fc.constantFrom(undefined, 'p1', 'p2', 'p3'),
    fc.subarray(['10.0.0.1', '10.0.0.2', '10.0.0.3']),
    fc.constantFrom('x', 'y', 'z'),
  );
  const hosts = (prefix) =>
    fc.array(traits, { maxLength: 4 }).map((all) => all.map((one, index) => host(prefix + index, ...one)));
  fc.assert(
    fc.property(hosts('m'), hosts('n'), (machines, nodes) => {
      const links = machines
        .map((machine) => [machine, findLink(machine, storeOf(nodes), storeOf(machines)).node])
        .filter(([, node]) => node);
      expect(new Set(links.map(([, node]) => node)).size).toBe(links.length);
      for (const pair of links) expect(new Set(pair.flatMap(({ spec }) => spec.providerID ?? [])).size).toBeLessThan(2);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
