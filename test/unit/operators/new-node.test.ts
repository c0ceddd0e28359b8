import { expect, test } from 'vitest';
import { Label } from '../../../src/api/names.ts';
import { settlingTime } from '../../../src/operators/runtime/new-node.ts';

const BORN = Date.parse('2030-01-01T00:00:00Z');
const [podCIDRs, taints] = [['10.128.0.0/23'], [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }]];
const node = (spec, ready = 'True', labels = { [Label.nodeKind]: 'simulated' }) => ({
  metadata: { name: 'n', labels, creationTimestamp: new Date(BORN).toISOString() },
  spec,
  status: { conditions: [{ type: 'Ready', status: ready }] },
});

test.each([
  ['has no subnet', node({}), 1000, 2000],
  ['is Ready but still tainted', node({ podCIDRs, taints }), 0, 3000],
  ['has settled', node({ podCIDRs }), 0, 0],
  ['is tainted because it is not Ready', node({ podCIDRs, taints }, 'False'), 0, 0],
  ['never gets a subnet', node({}), 3000, 0],
  ['was made by a clock that is ahead', node({}), -60_000, 0],
  ['is of another kind of cluster', node({}, 'True', {}), 0, 0],
])('the wait for a Node that %s', (_, given, age, wait) => {
  expect(settlingTime(given, BORN + age)).toBe(wait);
});
