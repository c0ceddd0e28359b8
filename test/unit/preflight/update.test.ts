import { describe, expect, test } from 'vitest';
import { thousandths } from '../../../src/evidence/preflight/quantity.ts';
import { StateBuilder } from '../../../src/evidence/preflight/state-builder.ts';
import { preflightUpdate } from '../../../src/health/preflight/update.ts';
import { slipwayJson } from '../../support/cli.ts';
import { Cluster, codesOf, condition, NOW } from '../../support/cluster-objects.ts';
import { listOf, yaml } from '../../support/evidence.ts';
import { folderOf } from '../../support/inventory.ts';

function at(version, history = [], options = {}) {
  return new Cluster(options).edit('ClusterVersion', 'version', ({ status }) => {
    status.desired.version = version;
    status.history = [version, ...history].map((each) => ({ ...status.history[0], version: each }));
  });
}

function check(cluster, to) {
  const builder = new StateBuilder();
  builder.listed('Node');
  for (const object of cluster.objects) builder.object(object, `${object.kind}/${object.metadata.name}`);
  return preflightUpdate(builder.state(), to, { now: NOW });
}

const causes = (cluster, to = '4.16.5') => codesOf(check(cluster, to).causes);
const cordon = (cluster, ...names) =>
  names.reduce((each, name) => each.edit('Node', name, ({ spec }) => (spec.unschedulable = true)), cluster);

function pool(spec, machineCount = 3) {
  const status = { machineCount, updatedMachineCount: machineCount, conditions: [condition('Updated', 'True')] };
  return {
    apiVersion: 'machineconfiguration.openshift.io/v1',
    kind: 'MachineConfigPool',
    metadata: { name: 'worker' },
    spec,
    status,
  };
}

function budget(name, spec, expectedPods) {
  const selector = { matchLabels: { app: 'shop' } };
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace: 'shop' },
    spec: { selector, ...spec },
    status: { expectedPods },
  };
}

function pod(name, nodeName, spec = {}) {
  const metadata = { name, namespace: 'shop', labels: { app: 'shop' } };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: { nodeName, ...spec }, status: { phase: 'Running' } };
}

function deployment(namespace, replicas, spec) {
  const labels = { app: 'it' };
  const template = { metadata: { labels }, spec };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'it', namespace },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

describe('version hops', () => {
  test.each([
    ['4.16.5', true],
    ['4.16.2', true],
    ['4.16', true],
    ['4.17.0-rc.1', true],
    ['5.0.0', true],
    ['4.16.1', true],
    ['4.16.0', false],
    ['4.16.2-rc.1', false],
    ['4.15.9', false],
    ['4.18.0', false],
    ['5.1.0', false],
    ['1.34.3', false],
    ['next', false],
  ])('from 4.16.2, after 4.16.1, to %s: %s', (to, legal) => {
    expect(causes(at('4.16.2', ['4.16.1']), to)).toEqual(legal ? [] : ['IllegalVersionHop']);
  });

  test("Slipway's clusters go to its own releases", () => {
    const cluster = at('1.33.4', [], { ours: true });
    expect([causes(cluster, '1.34.3'), causes(cluster, '1.34.999')]).toEqual([[], ['UnknownRelease']]);
  });

  test('the update graph gives notes', () => {
    const cluster = at('4.16.2').edit('ClusterVersion', 'version', ({ status }) => {
      status.availableUpdates = [{ version: '4.16.5' }];
      status.conditionalUpdates = [{ release: { version: '4.16.4' }, conditions: [condition('Recommended', 'False')] }];
    });
    const notes = ['4.16.5', '4.16.4', '4.16.3'].map((to) => codesOf(check(cluster, to).notes));
    expect(notes).toEqual([[], ['UpdateNotRecommended'], ['UpdateNotOffered']]);
  });
});

describe('the state of the cluster', () => {
  test('Upgradeable=False stops a minor update only', () => {
    const cluster = at('4.16.2').setCondition('ClusterOperator', 'storage', 'Upgradeable', 'False', { reason: 'Old' });
    expect([causes(cluster), causes(cluster, '4.17.0')]).toEqual([[], ['NotUpgradeable']]);
  });

  test('a master that has only just gone stops an update, and two are a lost quorum', () => {
    const cluster = at('4.16.2').setCondition('Node', 'master-0', 'Ready', 'False', { minutes: 1 });
    expect(causes(cluster)).toEqual(['NodeNotReady']);
    expect(causes(cluster.setCondition('Node', 'master-1', 'Ready', 'False', { minutes: 1 }))).toEqual([
      'EtcdQuorumAtRisk',
    ]);
  });

  test('an update under way may be resumed, but not redirected', () => {
    const cluster = at('4.16.3').setCondition('ClusterVersion', 'version', 'Progressing', 'True', { minutes: 5 });
    expect([causes(cluster, '4.16.3'), causes(cluster)]).toEqual([[], ['UpdateInProgress']]);
  });

  test('an earlier refusal does not stand in the way', () => {
    expect(causes(at('4.16.2').setCondition('ClusterVersion', 'version', 'ReleaseAccepted', 'False'))).toEqual([]);
  });

  test('pools', () => {
    const degraded = at('4.16.2').add(pool({})).setCondition('MachineConfigPool', 'worker', 'Degraded', 'True');
    expect(causes(degraded)).toEqual(['PoolDegraded']);
    expect(causes(at('4.16.2').add(pool({ paused: true })))).toEqual(['PoolPaused']);
    expect(causes(at('4.16.2').add(pool({ paused: true }, 0)))).toEqual([]);
    expect(causes(cordon(at('4.16.2').add(pool({})), 'worker-0'))).toEqual(['PoolWouldStall']);
    expect(causes(cordon(at('4.16.2').add(pool({ maxUnavailable: 2 })), 'worker-0'))).toEqual([]);
    expect(causes(cordon(at('1.33.4', [], { ours: true }).add(pool({})), 'worker-0'), '1.34.3')).toEqual([]);
  });
});

describe('budgets', () => {
  test.each([
    [{ maxUnavailable: 0 }, 3, true],
    [{ maxUnavailable: '0%' }, 3, true],
    [{ maxUnavailable: '1%' }, 3, false],
    [{ minAvailable: 3 }, 3, true],
    [{ minAvailable: 2 }, 3, false],
    [{ minAvailable: '67%' }, 3, true],
    [{ minAvailable: '66%' }, 3, false],
    [{ minAvailable: '100%' }, 0, false],
  ])('%j of %d pods blocks for ever: %s', (spec, pods, blocks) => {
    expect(causes(at('4.16.2').add(budget('one', spec, pods)))).toEqual(blocks ? ['BudgetNeverAllowsDrain'] : []);
  });

  test('two budgets for one pod block its eviction', () => {
    const budgets = ['one', 'two'].map((name) => budget(name, { maxUnavailable: 1 }, 1));
    expect(causes(at('4.16.2').add(pod('p', 'worker-0'), ...budgets))).toEqual(['BudgetsOverlap']);
  });
});

describe('placement', () => {
  const onEachWorker = {
    nodeSelector: { 'node-role.kubernetes.io/worker': '' },
    hostNetwork: true,
    containers: [{ ports: [{ containerPort: 443 }] }],
  };

  test("without Deployments, the console's defaults are used", () => {
    const { causes: found, unchecked } = check(cordon(at('4.16.2'), 'master-0', 'master-1', 'master-2'), '4.16.5');
    expect(found).toMatchObject([
      { message: 'No node can run console, because masters master-0, master-1 and master-2 are cordoned' },
    ]);
    expect(unchecked).toContain('The settings of console and router-default: the defaults were assumed');
  });

  test('every replica needs a node, but a node that is being updated comes back', () => {
    const cluster = cordon(at('4.16.2').add(deployment('openshift-ingress', 3, onEachWorker)), 'worker-1');
    expect(check(cluster, '4.16.5').summary).toBe('Too few nodes can run it, because node worker-1 is cordoned');
    cluster.get('Node', 'worker-1').metadata.annotations['machineconfiguration.openshift.io/desiredConfig'] = 'next';
    expect(causes(cluster)).toEqual([]);
  });

  test("users' own workloads are not required", () => {
    expect(
      causes(at('4.16.2').add(deployment('default', 9, onEachWorker), deployment('shop', 9, onEachWorker))),
    ).toEqual([]);
  });

  test('a malformed object is listed as unchecked', () => {
    const cluster = at('4.16.2').add(deployment('openshift-ingress', 1, { tolerations: 'all' }));
    expect(check(cluster, '4.16.5').unchecked).toContain('Deployment/it: a malformed Deployment');
  });

  test("a must-gather's Deployments and healthy Pods are read", async () => {
    const cluster = at('4.16.2');
    const all = (kind) => yaml(listOf(...cluster.objects.filter((object) => object.kind === kind)));
    const folder = folderOf({
      'cluster-scoped-resources/core/nodes.yaml': all('Node'),
      'cluster-scoped-resources/config.openshift.io/clusterversions.yaml': all('ClusterVersion'),
      'namespaces/openshift-ingress/apps/deployments.yaml': yaml(
        listOf(deployment('openshift-ingress', 3, onEachWorker)),
      ),
      'namespaces/shop/core/pods.yaml': yaml(listOf(pod('p', 'worker-0', onEachWorker))),
    });
    const { exitCode, report } = await slipwayJson(['preflight', folder, '--to', '4.16.5']);
    expect([exitCode, report.summary]).toEqual([10, 'Too few nodes can run it, because the host ports are taken']);
  });
});

test.each([
  ['0.007', 7],
  ['250m', 250],
  ['1n', 1],
  ['1.5Ki', 1_536_000],
  ['1E3', 1_000_000],
  ['2M', 2e9],
  ['many', Number.NaN],
])('the quantity %s', (text, amount) => expect(thousandths(text)).toBe(amount));
