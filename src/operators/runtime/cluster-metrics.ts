// Gauges of the cluster's state, under the names of OpenShift's cluster-version and machine-api operators.
import type { Registry } from 'prom-client';
import { findCondition } from '../../api/conditions.ts';
import type { ClusterOperator } from '../../api/config.ts';
import type { Machine } from '../../api/machine.ts';
import type { KubeObject, Resource } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { ClusterOperators, MachineSets, Machines } from '../../api/resources.ts';
import type { Cache } from '../../kube/cache.ts';
import { SECOND } from '../../system/duration.ts';
import { addGauge, type Sample } from './metrics.ts';

const SET_COUNTS = {
  mapi_machine_set_status_replicas: 'replicas',
  mapi_machine_set_status_replicas_ready: 'readyReplicas',
  mapi_machine_set_status_replicas_available: 'availableReplicas',
} as const;

function availability({ metadata: { name }, status }: ClusterOperator): Sample {
  const available = findCondition(status?.conditions, 'Available');
  const version = status?.versions?.find((entry) => entry.name === 'operator')?.version ?? '';
  const reason = available ? (available.reason ?? '') : 'NoAvailableCondition';
  return [{ name, version, reason }, Number(available?.status === 'True')];
}

/** One that is Unknown is neither 0 nor 1. */
function conditionsOf({ metadata: { name }, status }: ClusterOperator): Sample[] {
  return (status?.conditions ?? [])
    .filter((condition) => condition.status !== 'Unknown')
    .map(({ type, reason = '', status }) => [{ name, condition: type, reason }, Number(status === 'True')]);
}

function creation({ metadata, spec, status }: Machine): Sample {
  const labels = {
    name: metadata.name,
    namespace: MACHINE_NAMESPACE,
    api_version: Machines.apiVersion,
    spec_provider_id: spec?.providerID ?? '',
    node: status?.nodeRef?.name ?? '',
    phase: status?.phase ?? '',
  };
  return [labels, Date.parse(metadata.creationTimestamp ?? '') / SECOND];
}

/** `leaderCache` gives nothing while this process does not lead. A gauge is absent then, and while its watch is broken. */
export function measureCluster(registry: Registry, leaderCache: () => Cache | undefined): void {
  const gaugesOf =
    <T extends KubeObject>(resource: Resource<T>, namespace?: string) =>
    (name: string, help: string, labelNames: string[], read: (objects: T[]) => Sample[]): void =>
      addGauge(registry, { name, help, labelNames }, () => {
        const informer = leaderCache()?.running(resource, { namespace });
        return informer?.synced && informer.error === undefined ? read(informer.list()) : [];
      });
  const count = (objects: readonly unknown[]): Sample[] => [[{}, objects.length]];

  const operators = gaugesOf(ClusterOperators);
  operators('cluster_operator_up', '1 if the operator is Available.', ['name', 'version', 'reason'], (all) =>
    all.map(availability),
  );
  operators('cluster_operator_conditions', '1 for True, 0 for False.', ['name', 'condition', 'reason'], (all) =>
    all.flatMap(conditionsOf),
  );

  const machines = gaugesOf(Machines, MACHINE_NAMESPACE);
  machines('mapi_machine_items', 'How many Machines exist.', [], count);
  machines(
    'mapi_machine_created_timestamp_seconds',
    'When each Machine that has a phase was created.',
    ['name', 'namespace', 'api_version', 'spec_provider_id', 'node', 'phase'],
    (all) => all.filter(({ status }) => status?.phase).map(creation),
  );

  const sets = gaugesOf(MachineSets, MACHINE_NAMESPACE);
  sets('mapi_machineset_items', 'How many MachineSets exist.', [], count);
  for (const [metric, field] of Object.entries(SET_COUNTS)) {
    sets(metric, `The status.${field} of each MachineSet.`, ['name', 'namespace'], (all) =>
      all.map(({ metadata: { name }, status }) => [{ name, namespace: MACHINE_NAMESPACE }, status?.[field] ?? 0]),
    );
  }
}
