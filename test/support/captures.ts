// Captures of a small cluster for the console to show.
import { groupFolder } from '../../src/evidence/files/layout.ts';
import { groupBy } from '../../src/system/group-by.ts';
import { ago, Cluster, condition, csr, NOW } from './cluster-objects.ts';

const CONFIG = 'machineconfiguration.openshift.io';

function configure(cluster, name, current, desired, more = {}) {
  const pool = name.split('-')[0];
  const values = {
    currentConfig: `rendered-${pool}-${current}`,
    desiredConfig: `rendered-${pool}-${desired}`,
    ...more,
  };
  const { annotations } = cluster.get('Node', name).metadata;
  for (const [key, value] of Object.entries(values)) annotations[`${CONFIG}/${key}`] = value;
}

function pool(name, machineCount, state) {
  return {
    apiVersion: `${CONFIG}/v1`,
    kind: 'MachineConfigPool',
    metadata: { name },
    spec: { configuration: { name: `rendered-${name}-new` } },
    status: { machineCount, conditions: [condition(state, 'True', { minutes: 20 })] },
  };
}

/** Half-way through an update: a worker at each stage, and a new one whose certificate nobody approves. */
export function updatingCluster() {
  const cluster = new Cluster({ workers: 6 })
    .add(pool('master', 3, 'Updated'), pool('worker', 5, 'Updating'), csr('csr-x7k2p', 'worker-5', { minutes: 30 }))
    .unjoin('worker-5', { minutes: 35 })
    .setCondition('Node', 'worker-2', 'Ready', 'Unknown', { minutes: 2 })
    .setCondition('ClusterVersion', 'version', 'Progressing', 'True', { minutes: 50, message: 'Working towards 1.2.3' })
    .setCondition('ClusterOperator', 'machine-config', 'Progressing', 'True', { minutes: 25 })
    .edit('ClusterOperator', 'machine-config', ({ status }) => (status.versions[0].version = '1.2.2'))
    .edit('ClusterVersion', 'version', ({ status }) => {
      status.history = [
        { state: 'Partial', version: '1.2.3', startedTime: ago(50) },
        { state: 'Completed', version: '1.2.2', startedTime: ago(120), completionTime: ago(100) },
      ];
    });
  for (const name of ['master-0', 'master-1', 'master-2', 'worker-0']) configure(cluster, name, 'new', 'new');
  configure(cluster, 'worker-1', 'old', 'new', { desiredDrain: 'drain-new', lastAppliedDrain: 'uncordon-old' });
  configure(cluster, 'worker-2', 'old', 'new', { desiredDrain: 'drain-new', lastAppliedDrain: 'drain-new' });
  configure(cluster, 'worker-3', 'old', 'new', { state: 'Degraded', reason: 'unexpected on-disk state' });
  configure(cluster, 'worker-4', 'old', 'old');
  return cluster;
}

/** The files of a must-gather, by path. */
export function mustGather({ objects }) {
  const pathOf = (object) => {
    const scope = object.metadata.namespace ? `namespaces/${object.metadata.namespace}` : 'cluster-scoped-resources';
    return `must-gather/${scope}/${groupFolder(object)}/${object.kind.toLowerCase()}s.yaml`;
  };
  const lists = [...groupBy(objects, pathOf)].map(([path, items]) => [
    path,
    JSON.stringify({ apiVersion: items[0].apiVersion, kind: `${items[0].kind}List`, items }, null, 2),
  ]);
  const time = new Date(NOW).toISOString().replace('T', ' ').replace('Z', ' +0000 UTC');
  return { ...Object.fromEntries(lists), 'must-gather/timestamp': `${time}\n` };
}

/** An intervals file: three masters reboot in turn, etcd blips during the second, and dns long after the last. */
export function rebootIntervals() {
  const item = (source, type, keys, annotations, humanMessage, from, to) => ({
    level: source === 'NodeState' ? 'Info' : 'Error',
    source,
    locator: { type, keys },
    message: { reason: annotations.reason, humanMessage, annotations },
    from: ago(from),
    to: ago(to),
  });
  const phase = (node, name, from, to) =>
    item('NodeState', 'Node', { node }, { reason: 'NodeUpdate', phase: name, roles: 'master' }, name, from, to);
  const blip = (clusteroperator, condition, status, ...rest) =>
    item('OperatorState', 'ClusterOperator', { clusteroperator }, { condition, status, reason: 'Down' }, ...rest);
  const items = [
    ...[60, 50, 40].flatMap((start, index) => [
      phase(`master-${index}`, 'Update', start, start - 8),
      phase(`master-${index}`, 'Reboot', start - 4, start - 7),
    ]),
    blip('etcd', 'Degraded', 'True', '2 of 3 members are available', 45.5, 43.5),
    blip('dns', 'Available', 'False', 'No DNS pods are available', 12, 10),
  ];
  return JSON.stringify({ items }, null, 4);
}
