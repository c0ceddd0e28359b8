import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { capturedScene } from '../../../src/console/picture/draw.ts';
import { impactOf } from '../../../src/console/picture/impact.ts';
import { distinguishable, fit, moved } from '../../../src/console/views/timeline/period.ts';
import { examine } from '../../../src/health/judge.ts';
import { updatingCluster } from '../../support/captures.ts';
import { ago, Cluster, csr, NOW } from '../../support/cluster-objects.ts';

const sceneOf = (cluster) => capturedScene(examine(cluster.snapshot(), { now: NOW }), 'input');
const SEEDED = { seed: 7, numRuns: 300 };
const W = 'worker-1';

describe("a machine's way", () => {
  it.each([
    ['host', 'waiting', 'MachineNotProvisioned', (c) => c.unjoin(W, { phase: 'Provisioning' })],
    ['machine', 'bad', 'MachineFailed', (c) => c.unjoin(W, { phase: 'Failed' })],
    ['machine', 'bad', 'MachineNotLinked', (c) => c.edit('Machine', W, (m) => (m.status = { phase: 'Provisioned' }))],
    [
      'machine',
      'waiting',
      'MachineDeleting',
      (c) => c.edit('Machine', W, (m) => (m.metadata.deletionTimestamp = ago(1))),
    ],
    ['certificate', 'waiting', 'MachineNeverJoined', (c) => c.unjoin(W)],
    ['certificate', 'bad', 'MachineNeverJoined', (c) => c.unjoin(W, { minutes: 60 })],
    ['certificate', 'bad', 'CsrPending', (c) => c.unjoin(W).add(csr('csr-1', W, { minutes: 30 }))],
    ['node', 'waiting', 'NodeNeverRegistered', (c) => c.unjoin(W).add(csr('csr-1', W, { issued: true }))],
    ['node', 'bad', 'NodeMissing', (c) => c.remove('Node', W)],
    ['node', 'bad', 'NodeNotReady', (c) => c.setCondition('Node', W, 'Ready', 'False')],
  ])('stops at the %s, %s, for %s', (stoppedAt, tone, code, fault) => {
    const [first, ...others] = sceneOf(fault(new Cluster())).machines;
    const row = [first, ...others].find(({ name }) => name === W);
    expect(row).toMatchObject({ stoppedAt, tone, cause: { code }, way: { [stoppedAt]: { tone } } });
    expect(others.at(-1).tone).toBe('good');
    expect(first.tone).not.toBe('good');
  });

  it('has a row for machines that were requested and do not exist', () => {
    const { machines, headcounts } = sceneOf(new Cluster().remove('Machine', W).remove('Node', W));
    expect(machines[0]).toMatchObject({ name: '1 more of 3 requested', role: 'worker', stoppedAt: 'machine' });
    expect(headcounts.map(({ text }) => text)).toEqual(['3 of 3 Ready', '2 of 3 Ready']);
  });

  it('marks nothing in a healthy cluster', () => {
    const { machines, operators, headcounts, upgrade, timeline } = sceneOf(new Cluster());
    expect(new Set([...machines, ...operators, ...headcounts, upgrade.state].map(({ tone }) => tone))).toEqual(
      new Set(['good']),
    );
    expect([machines.length, timeline.lanes]).toEqual([6, []]);
  });
});

it('keeps secrets out of every view', () => {
  const message = 'login failed with password="hunter2"';
  const cluster = updatingCluster()
    .setCondition('ClusterOperator', 'etcd', 'Degraded', 'True', { message })
    .setCondition('ClusterVersion', 'version', 'Progressing', 'True', { message })
    .setCondition('Node', 'master-0', 'Ready', 'False', { message })
    .edit(
      'Node',
      'worker-3',
      ({ metadata }) => (metadata.annotations['machineconfiguration.openshift.io/reason'] = message),
    );
  const { operators, upgrade, timeline } = sceneOf(cluster);
  for (const part of [operators, upgrade, timeline].map((view) => JSON.stringify(view)))
    expect([part.includes('login failed'), part.includes('hunter2')]).toEqual([true, false]);
});

it('keeps the view of a timeline inside the whole, however it is moved', () => {
  const whole = { from: NOW, to: NOW + 3_600_000 };
  const move = fc.tuple(fc.constantFrom(1e-9, 0.5, 1, 2, 1e9), fc.integer({ min: -5, max: 5 }));
  fc.assert(
    fc.property(fc.array(move), (moves) => {
      const { from, to } = moves.reduce((period, step) => fit(moved(period, ...step), whole), whole);
      expect([from >= whole.from, to <= whole.to, to - from >= 1000]).toEqual([true, true, true]);
    }),
    SEEDED,
  );
});

it('draws spans that fall on one spot once, but never in place of another kind', () => {
  const spans = Array.from({ length: 1000 }, (_, from) => ({
    kind: from === 5 ? 'unavailable' : 'update',
    from,
    to: from,
  }));
  expect(distinguishable(spans, { from: 0, to: 1e7 }).map(({ kind }) => kind)).toEqual(['update', 'unavailable']);
});

it('counts each CI run in exactly one of a bounded number of buckets', () => {
  const run = fc.record({ finished: fc.integer({ min: 0, max: NOW }), matched: fc.boolean() });
  fc.assert(
    fc.property(fc.array(run), (runs) => {
      const { buckets } = impactOf({ runs, jobs: [], problems: [] });
      const sum = (field) => buckets.reduce((total, bucket) => total + bucket[field], 0);
      expect([sum('runs'), sum('matched')]).toEqual([runs.length, runs.filter(({ matched }) => matched).length]);
      expect(buckets.length).toBeLessThanOrEqual(62);
    }),
    SEEDED,
  );
});
