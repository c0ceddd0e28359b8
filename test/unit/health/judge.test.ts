import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { SnapshotBuilder } from '../../../src/evidence/snapshot-builder.ts';
import { judge } from '../../../src/health/judge.ts';
import { updatingCluster } from '../../support/captures.ts';
import { ago, Cluster, codesOf, condition, csr, NOW, namesOf } from '../../support/cluster-objects.ts';

const reportOn = (cluster) => judge(cluster.snapshot(), { now: NOW });
const outcome = (cluster) => {
  const { verdict, causes } = reportOn(cluster);
  return [verdict, ...codesOf(causes)].join(' ');
};
const operator = (cluster, ...args) => cluster.setCondition('ClusterOperator', ...args);
const version = (cluster, ...args) => cluster.setCondition('ClusterVersion', 'version', ...args);
const notReady = (cluster, name, minutes) => cluster.setCondition('Node', name, 'Ready', 'Unknown', { minutes });
const updating = (minutes) =>
  version(new Cluster(), 'Progressing', 'True', { minutes, message: 'Working towards 1.2.4' });

const pool = (spec, ...conditions) => ({
  apiVersion: 'machineconfiguration.openshift.io/v1',
  kind: 'MachineConfigPool',
  metadata: { name: 'worker' },
  spec,
  status: { machineCount: 3, updatedMachineCount: 1, conditions },
});
const host = (state, minutes, status = {}) => ({
  apiVersion: 'metal3.io/v1alpha1',
  kind: 'BareMetalHost',
  metadata: { name: 'rack-1', creationTimestamp: ago(minutes) },
  status: { provisioning: { state }, ...status },
});
const pod = (namespace, status) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'app-1', namespace, creationTimestamp: ago(30) },
  spec: {},
  status,
});
const crashing = { phase: 'Running', containerStatuses: [{ state: { waiting: { reason: 'CrashLoopBackOff' } } }] };
const configure = (cluster, name, fields) =>
  cluster.edit('Node', name, ({ metadata }) => {
    const all = { currentConfig: 'rendered-worker-a', desiredConfig: 'rendered-worker-a', ...fields };
    for (const [key, value] of Object.entries(all))
      metadata.annotations[`machineconfiguration.openshift.io/${key}`] = value;
  });

describe('slow is not broken', () => {
  it.each([
    ['a worker 39 minutes old', (c) => c.unjoin('worker-0', { minutes: 39 }), 'progressing MachineNeverJoined'],
    ['a worker 41 minutes old', (c) => c.unjoin('worker-0', { minutes: 41 }), 'needs-action MachineNeverJoined'],
    [
      'a bare-metal worker 59 minutes old',
      (c) => c.add(host('provisioned', 99)).unjoin('worker-0', { minutes: 59 }),
      'progressing MachineNeverJoined',
    ],
    [
      'an old worker just after the install',
      (c) =>
        c
          .unjoin('worker-0', { minutes: 70 })
          .edit('ClusterVersion', 'version', ({ status }) => (status.history[0].completionTime = ago(10))),
      'progressing MachineNeverJoined',
    ],
    [
      'a new worker with an error',
      (c) =>
        c.unjoin('worker-0', {
          phase: 'Provisioning',
          conditions: [condition('InstanceExists', 'False', { reason: 'CreateFailed' })],
        }),
      'needs-action MachineNotProvisioned',
    ],
    ['a host inspecting for 30 minutes', (c) => c.add(host('inspecting', 30)), 'progressing HostNotProvisioned'],
    ['a host inspecting for 90 minutes', (c) => c.add(host('inspecting', 90)), 'needs-action HostNotProvisioned'],
    [
      'a host with an error',
      (c) => c.add(host('registering', 1, { errorMessage: 'wrong login' })),
      'needs-action HostError',
    ],
    ['a master that reboots', (c) => notReady(c, 'master-0', 2), 'progressing NodeNotReady'],
    ['a master that stays away', (c) => notReady(c, 'master-0', 15), 'needs-action NodeNotReady'],
    [
      'two masters, however briefly',
      (c) => notReady(notReady(c, 'master-0', 1), 'master-1', 1),
      'needs-action EtcdQuorumAtRisk',
    ],
    [
      'an operator down for a minute',
      (c) => operator(c, 'storage', 'Available', 'False', { minutes: 1 }),
      'progressing OperatorUnavailable',
    ],
    [
      'an operator down for longer',
      (c) => operator(c, 'storage', 'Available', 'False', { minutes: 9 }),
      'needs-action OperatorUnavailable',
    ],
    [
      'an operator rolling out for hours',
      (c) => operator(c, 'etcd', 'Progressing', 'True'),
      'needs-action OperatorProgressing',
    ],
    [
      'a young update',
      () => operator(updating(20), 'etcd', 'Degraded', 'True', { minutes: 3 }),
      'progressing UpdateInProgress',
    ],
    ['an update of many hours', () => updating(300), 'needs-action UpdateStalled'],
  ])('%s', (_, change, expected) => expect(outcome(change(new Cluster()))).toBe(expected));
});

it.each([
  ['Draining', 1, 'progressing MachineDeleting'],
  ['DrainBlocked', 1, 'progressing DrainBlocked'],
  ['DrainBlocked', 21, 'needs-action DrainBlocked'],
])('a deleted Machine that is %s after %i minutes', (reason, minutes, expected) => {
  const cluster = new Cluster()
    .edit('MachineSet', 'worker', ({ spec }) => spec.replicas--)
    .edit('Machine', 'worker-0', ({ metadata }) => (metadata.deletionTimestamp = ago(minutes)));
  expect(outcome(cluster.setCondition('Machine', 'worker-0', 'Drained', 'False', { reason }))).toBe(expected);
});

describe('pools', () => {
  const rolling = () => pool({}, condition('Updating', 'True', { minutes: 30 }));

  it('that are paused are a note at rest and a cause in an update', () => {
    expect(codesOf(reportOn(new Cluster().add(pool({ paused: true }))).notes)).toEqual(['PoolPaused']);
    expect(outcome(updating(5).add(pool({ paused: true })))).toBe('needs-action PoolPaused UpdateInProgress');
  });

  it('are stalled by a node that somebody cordoned, but not by one that is being updated', () => {
    const cordoned = (fields) =>
      configure(new Cluster(), 'worker-1', fields)
        .edit('Node', 'worker-1', ({ spec }) => (spec.unschedulable = true))
        .add(rolling());
    expect(outcome(cordoned({}))).toBe('needs-action PoolStalled');
    expect(outcome(cordoned({ desiredConfig: 'rendered-worker-b' }))).toBe('progressing PoolUpdating');
  });

  it('fold, with their operator, under the node that cannot drain', () => {
    const cluster = configure(new Cluster(), 'worker-1', {
      state: 'Degraded',
      reason: 'failed to drain node after 1 hour',
    });
    const { causes } = reportOn(
      operator(cluster.add(pool({}, condition('Degraded', 'True'))), 'machine-config', 'Degraded', 'True'),
    );
    expect(causes.map(({ code, objects, symptoms }) => [code, namesOf(objects), namesOf(symptoms)])).toEqual([
      ['DrainBlocked', ['worker-1'], ['worker', 'machine-config']],
    ]);
  });
});

describe('the cause graph', () => {
  const down = (cluster, ...names) => names.reduce((all, name) => operator(all, name, 'Available', 'False'), cluster);

  it('folds the console under the router under the workers', () => {
    const cluster = down(
      new Cluster({ workers: 2 }).unjoin('worker-0').unjoin('worker-1'),
      'console',
      'authentication',
      'ingress',
    );
    const { verdict, causes } = reportOn(cluster);
    expect([verdict, codesOf(causes), namesOf(causes[0].symptoms)]).toEqual([
      'needs-action',
      ['MachineNeverJoined'],
      ['authentication', 'console', 'ingress'],
    ]);
  });

  it('does not let one worker of many explain an operator', () => {
    expect(outcome(down(new Cluster({ workers: 5 }).unjoin('worker-0'), 'console'))).toBe(
      'needs-action OperatorUnavailable MachineNeverJoined',
    );
  });

  it('keeps an operator that has a fault of its own', () => {
    const cluster = operator(down(new Cluster(), 'ingress'), 'console', 'Degraded', 'True', {
      message: 'Back-off pulling image "x"',
    });
    expect(reportOn(cluster).causes.map(({ objects }) => namesOf(objects))).toEqual([['console'], ['ingress']]);
  });

  it('names every broken operator somewhere, whichever are broken and in whatever order', () => {
    const names = namesOf(new Cluster().snapshot().operators);
    fc.assert(
      fc.property(fc.shuffledSubarray(names, { minLength: 1 }), (broken) => {
        const cluster = down(new Cluster(), ...broken);
        const report = reportOn(cluster);
        const named = namesOf(report.causes.flatMap(({ objects, symptoms }) => [...objects, ...symptoms]));
        expect([new Set(named), named.length]).toEqual([new Set(broken), broken.length]);
        cluster.objects.reverse();
        expect(reportOn(cluster)).toEqual(report);
      }),
      { seed: 1 },
    );
  });
});

describe('what is no alarm', () => {
  it("a user's pod, or a platform pod whose operator is content", () => {
    const report = reportOn(new Cluster().add(pod('shop', crashing), pod('openshift-console', crashing)));
    expect([report.verdict, report.notes.flatMap(({ objects }) => objects.map(({ namespace }) => namespace))]).toEqual([
      'healthy',
      ['openshift-console'],
    ]);
  });

  it('an event about a pod that is gone', () => {
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: 'e' },
      reason: 'FailedScheduling',
      message: '0/3 nodes are available',
      lastTimestamp: ago(1),
      involvedObject: { kind: 'Pod', name: 'router-1' },
    };
    expect(reportOn(new Cluster().add(event))).toMatchObject({ verdict: 'healthy', notes: [] });
  });

  it('a request that a later one has replaced', () => {
    const old = csr('old', 'worker-0', { serving: true, minutes: 30 });
    expect(outcome(new Cluster().add(old))).toBe('needs-action CsrPending');
    expect(outcome(new Cluster().add(old, csr('new', 'worker-0', { serving: true, issued: true })))).toBe('healthy');
  });

  it('the Node of config.openshift.io', () => {
    expect(
      outcome(new Cluster().add({ apiVersion: 'config.openshift.io/v1', kind: 'Node', metadata: { name: 'cluster' } })),
    ).toBe('healthy');
  });
});

describe('what cannot be judged', () => {
  it('is never healthy', () => expect(codesOf(judge(new SnapshotBuilder().build()).causes)).toEqual(['NoEvidence']));

  it.each([
    ['connect ECONNREFUSED', 'ApiUnreachable'],
    ['401 Unauthorized', 'ApiRefused'],
  ])('an API that gives %s is diagnosed', (reason, code) => {
    const builder = new SnapshotBuilder();
    builder.unreachable('https://api.example.test', reason);
    expect(codesOf(judge(builder.build()).causes)).toEqual([code]);
  });

  it('a malformed object is listed, and the rest is judged', () => {
    const report = reportOn(new Cluster().edit('ClusterOperator', 'etcd', ({ status }) => (status.conditions = 7)));
    expect([report.verdict, report.unchecked]).toEqual([
      'healthy',
      ['ClusterOperator/etcd: a malformed ClusterOperator'],
    ]);
  });

  it('no value in any field makes it throw', () => {
    const pathsOf = (value, path) => [
      path,
      ...(value && typeof value === 'object'
        ? Object.keys(value).flatMap((key) => pathsOf(value[key], [...path, key]))
        : []),
    ];
    const make = () =>
      new Cluster({ workers: 1 })
        .unjoin('worker-0')
        .add(
          csr('a', 'worker-0'),
          host('inspecting', 1),
          pool({ paused: true }),
          pod('openshift-dns', structuredClone(crashing)),
        );
    const paths = pathsOf(make().objects, []).filter((path) => path.length > 2);
    fc.assert(
      fc.property(fc.constantFrom(...paths), fc.jsonValue({ maxDepth: 2 }), (path, value) => {
        const cluster = make();
        const builder = new SnapshotBuilder();
        path.slice(0, -1).reduce((parent, key) => parent[key], cluster.objects)[path.at(-1)] = value;
        for (const object of cluster.objects) builder.object(object, 'file:1');
        expect(judge(builder.build()).summary).toBeTypeOf('string');
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

it('says nothing of a field that an object lacks', () => {
  const paths = (value, path) =>
    Object.entries(value ?? {}).flatMap(([key, inner]) => [
      [...path, key],
      ...(typeof inner === 'object' ? paths(inner, [...path, key]) : []),
    ]);
  const removable = paths(updatingCluster().objects, []).filter((path) => path.length > 2);
  const property = fc.property(fc.constantFrom(...removable), (path) => {
    const [cluster, builder] = [updatingCluster(), new SnapshotBuilder()];
    path.slice(0, -1).reduce((parent, key) => parent[key], cluster.objects)[path.at(-1)] = undefined;
    for (const object of cluster.objects) builder.object(object, 'file:1');
    expect(JSON.stringify(judge(builder.build(), { now: NOW }))).not.toMatch(/undefined|NaN|node\/NAME/);
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

it('documents every cause code, and no other', () => {
  const files = readdirSync('src/health', { recursive: true, encoding: 'utf8' }).filter(
    (file) => file.endsWith('.ts') && !/^(failure|preflight)/.test(file),
  );
  const lines = files.flatMap((file) => readFileSync(`src/health/${file}`, 'utf8').match(/\bcode: [^,]*/g) ?? []);
  const used = lines.flatMap((line) => line.match(/(?<=')[A-Z]\w+(?=')/g) ?? []);
  const documented = readFileSync('docs/diagnose.md', 'utf8')
    .match(/^\| `[A-Z][a-z].*?\|/gm)
    .flatMap((cell) => cell.match(/\w+/g));
  expect(new Set(documented)).toEqual(new Set(used));
});
