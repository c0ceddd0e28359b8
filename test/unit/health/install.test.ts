import { describe, expect, it } from 'vitest';
import { judgeInstall } from '../../../src/health/install.ts';
import { Cluster, codesOf, condition, csr, lease, NOW, namesOf } from '../../support/cluster-objects.ts';

const verdictOn = (cluster, options = {}) =>
  judgeInstall(cluster.snapshot(), { now: NOW, console: { state: 'answered' }, ...options });
const ours = (workers = 4) => new Cluster({ ours: true, workers });
const installConfig = (text) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'cluster-config-v1', namespace: 'kube-system' },
  data: { 'install-config': text },
});
const withoutMachineApi = () => new Cluster().remove('Machine').remove('MachineSet');

describe('a finished cluster', () => {
  it.each([0, 1, 4])('is complete with %i workers', (workers) => {
    expect(verdictOn(ours(workers))).toMatchObject({
      state: 'complete',
      exit: 0,
      report: { verdict: 'healthy', causes: [] },
    });
  });

  it('says that its nodes are simulated', () => {
    expect(verdictOn(ours()).report.summary).toBe(
      '3 masters and 4 workers are Ready, and 8 operators are available (simulated nodes)',
    );
  });

  it('lists a console that was not probed as unchecked', () => {
    const { exit, report } = verdictOn(ours(), { console: { state: 'not-probed', reason: 'turned off' } });
    expect([exit, report.unchecked]).toEqual([0, ['The console: turned off']]);
  });

  it('has a refused request as a note, with the reason', () => {
    const { exit, report } = verdictOn(
      ours().add(csr('bad', 'worker-0', { serving: true, refused: '10.0.0.1 is not its address' })),
    );
    expect(exit).toBe(0);
    expect(report.notes[0].message).toBe('CSR bad was refused and stays Pending: 10.0.0.1 is not its address');
  });
});

describe('a missing machine is named with its step', () => {
  const name = 'worker-2';
  it.each([
    ['MachineNotProvisioned', 'waiting', (c) => c.unjoin(name, { phase: 'Provisioning' })],
    ['MachineNeverJoined', 'waiting', (c) => c.unjoin(name)],
    ['CsrPending', 'waiting', (c) => c.unjoin(name).add(csr('a', name))],
    ['NodeNeverRegistered', 'waiting', (c) => c.unjoin(name).add(csr('a', name, { issued: true }))],
    ['MachineNotLinked', 'waiting', (c) => c.edit('Machine', name, (m) => (m.status = { phase: 'Provisioned' }))],
    ['NodeNotReady', 'waiting', (c) => c.setCondition('Node', name, 'Ready', 'False')],
    ['NodeNotServing', 'waiting', (c) => c.edit('Node', name, (n) => (n.metadata.annotations = {}))],
    ['NodeMissing', 'waiting', (c) => c.remove('Node', name)],
    [
      'MachinePoweredOff',
      'waiting',
      (c) =>
        c.edit('Machine', name, (m) => (m.metadata.annotations['machine.openshift.io/instance-state'] = 'stopped')),
    ],
    ['MachineFailed', 'failed', (c) => c.unjoin(name, { phase: 'Failed', errorMessage: 'no such flavor' })],
    [
      'MachineBootFailed',
      'failed',
      (c) => c.unjoin(name, { conditions: [condition('InstanceReady', 'False', { reason: 'BootFailed' })] }),
    ],
  ])('%s', (code, state, breakIt) => {
    const cluster = breakIt(ours()).setCondition('ClusterOperator', 'machine-api', 'Progressing', 'True', {
      minutes: 1,
    });
    const verdict = verdictOn(cluster);
    expect(verdict).toMatchObject({
      state,
      exit: 9,
      report: { summary: '3 of 4 workers are Ready (simulated nodes)' },
    });
    expect(codesOf(verdict.report.causes)).toEqual([code]);
    expect(verdict.report.causes[0].objects).toContainEqual(expect.objectContaining({ kind: 'Machine', name }));
    expect(namesOf(verdict.report.causes[0].symptoms)).toContain('machine-api');
  });

  it('gives the reason for a refusal', () => {
    const { report } = verdictOn(
      ours()
        .unjoin(name)
        .add(csr('a', name, { refused: 'the token belongs to another machine' })),
    );
    expect(report.causes[0].message).toContain('a was refused: the token belongs to another machine');
  });

  it('is progressing until the time is up, in the same words', () => {
    const cluster = ours().remove('Lease').unjoin(name);
    const [early, late] = [verdictOn(cluster).report, verdictOn(cluster, { now: NOW + 30_000, timedOut: true }).report];
    expect([early.verdict, late.verdict]).toEqual(['progressing', 'needs-action']);
    expect(late.causes[0].message).toBe(early.causes[0].message);
  });

  it('counts a Machine that its set has not made', () => {
    const { exit, report } = verdictOn(ours().remove('Machine', name).remove('Node', name));
    expect([exit, report.causes[0].message]).toEqual([9, 'MachineSet worker has 3 of 4 Machines']);
  });

  it('counts a lost master', () => {
    expect(verdictOn(ours().remove('Machine', 'master-1').remove('Node', 'master-1'), { masters: 3 })).toMatchObject({
      exit: 9,
      report: { summary: '2 of 3 masters are Ready (simulated nodes)' },
    });
  });
});

describe('the number of workers', () => {
  it('is asked for when nothing gives it', () => {
    const { state, exit, report } = verdictOn(withoutMachineApi());
    expect([state, exit]).toEqual(['failed', 2]);
    expect(report.causes[0].remedy).toContain('--workers');
  });

  it.each([
    [3, 0],
    [4, 9],
  ])('comes from the option or the install-config: %i gives exit %i', (workers, exit) => {
    expect(verdictOn(withoutMachineApi(), { workers }).exit).toBe(exit);
    const later = { now: NOW + 1e11 };
    const { report, ...verdict } = verdictOn(
      withoutMachineApi().add(installConfig(`compute:\n- replicas: ${workers}`)),
      later,
    );
    expect([verdict.exit, codesOf(report.causes)]).toEqual([exit, exit ? ['WorkersMissing'] : []]);
  });

  it('lets the option settle for fewer than the sets ask', () => {
    const { exit, report } = verdictOn(new Cluster().unjoin('worker-1', { phase: 'Failed' }), { workers: 2 });
    expect([exit, codesOf(report.notes)]).toEqual([0, ['MachineFailed']]);
  });
});

describe('the exit code', () => {
  const degraded = (cluster) => cluster.setCondition('ClusterOperator', 'storage', 'Degraded', 'True');
  const unfinished = (cluster) => cluster.setCondition('ClusterVersion', 'version', 'Available', 'False');

  it('puts 9 before 6 before 7', () => {
    const clusters = [unfinished(degraded(ours())).unjoin('worker-0'), unfinished(degraded(ours())), degraded(ours())];
    expect(clusters.map((cluster) => verdictOn(cluster).exit)).toEqual([9, 6, 7]);
  });

  it('names an operator that never reports', () => {
    const { exit, report } = verdictOn(
      unfinished(ours()).edit('ClusterOperator', 'storage', (operator) => (operator.status = {})),
    );
    expect([exit, report.causes.map(({ message }) => message)]).toEqual([
      6,
      ['Operator storage has not reported its status'],
    ]);
  });

  it('waits for the console', () => {
    const { state, exit, report } = verdictOn(ours(), { console: { state: 'failed', reason: 'connection refused' } });
    expect([state, exit, codesOf(report.causes)]).toEqual(['waiting', 6, ['ConsoleNotAnswering']]);
  });

  it('waits 30 quiet seconds on OpenShift, and none on ours', () => {
    const fresh = (cluster) =>
      cluster.setCondition('ClusterOperator', 'etcd', 'Progressing', 'False', { minutes: 0.1 });
    expect(verdictOn(fresh(new Cluster())).exit).toBe(7);
    expect(verdictOn(fresh(new Cluster()), { now: NOW + 30_000 }).exit).toBe(0);
    expect(verdictOn(fresh(ours())).exit).toBe(0);
  });

  it.each([
    [6, 'ClusterVersion', 'version', (version) => version.metadata.generation++],
    [7, 'MachineSet', 'worker', (set) => set.metadata.generation++],
    [7, 'ClusterOperator', 'etcd', (operator) => (operator.status.versions = [])],
  ])('is %i while the status of our %s is behind', (exit, kind, name, change) => {
    const verdict = verdictOn(ours().edit(kind, name, change));
    expect([verdict.exit, verdict.report.verdict]).toEqual([exit, 'progressing']);
  });
});

describe('stale conditions', () => {
  it("are not believed once the operators' Lease has expired", () => {
    const { exit, report } = verdictOn(ours(), { now: NOW + 60_000 });
    expect([exit, codesOf(report.causes)]).toEqual([6, ['OperatorsNotRunning']]);
  });

  it('are not believed after a restart until each Lease is renewed', () => {
    const cluster = ours(0).add(...['master-0', 'master-1'].map((name) => lease(name, 'kube-node-lease', 0)));
    const since = NOW - 5000;
    expect(
      verdictOn(cluster.add(lease('master-2', 'kube-node-lease', 0.2)), { since }).report.causes[0].message,
    ).toContain('master-2');
    expect(verdictOn(cluster.add(lease('master-2', 'kube-node-lease', 0)), { since }).exit).toBe(0);
  });
});
