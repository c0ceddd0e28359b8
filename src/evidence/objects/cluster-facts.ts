// The version, its operators, and what they roll out.
import { load } from 'js-yaml';
import { findCondition } from '../../api/conditions.ts';
import type { ClusterOperator, ClusterVersion } from '../../api/config.ts';
import type { ConfigMap, Event, Lease, Pod, PodDisruptionBudget } from '../../api/core.ts';
import { RELEASE_IMAGE_PREFIX } from '../../api/names.ts';
import type { MachineConfigPool } from '../../api/machine-config.ts';
import type * as facts from '../../health/snapshot.ts';
import { SECOND } from '../../system/duration.ts';
import { conditionsOf, countOf, factOf, isBehind, momentOf, textOf, timeOf } from './fields.ts';

export function versionFact(version: ClusterVersion, source: string): facts.VersionFact {
  const { status } = version;
  return {
    ...factOf(version, source),
    conditions: conditionsOf(status?.conditions),
    desired: textOf(status?.desired?.version),
    ours: textOf(status?.desired?.image)?.startsWith(RELEASE_IMAGE_PREFIX),
    behind: isBehind(version, status?.observedGeneration),
    installed: momentOf(status?.history?.findLast(({ state }) => state === 'Completed')?.completionTime),
    history: status?.history?.map((entry) => ({
      version: textOf(entry.version) ?? 'unknown',
      complete: entry.state === 'Completed',
      started: timeOf(entry.startedTime),
      ended: timeOf(entry.completionTime),
    })),
  };
}

export function operatorFact(operator: ClusterOperator, source: string): facts.OperatorFact {
  return {
    ...factOf(operator, source),
    conditions: conditionsOf(operator.status?.conditions),
    version: textOf(operator.status?.versions?.find(({ name }) => name === 'operator')?.version) ?? '',
  };
}

export function poolFact(pool: MachineConfigPool, source: string): facts.PoolFact {
  const { spec, status } = pool;
  const limit = textOf(spec?.maxUnavailable) ?? '1';
  const share = limit.endsWith('%') ? (countOf(status?.machineCount) ?? 0) / 100 : 1;
  return {
    ...factOf(pool, source),
    conditions: conditionsOf(status?.conditions),
    paused: spec?.paused === true,
    config: textOf(spec?.configuration?.name),
    maxUnavailable: Math.floor(Number.parseInt(limit, 10) * share) || 1,
    machines: countOf(status?.machineCount),
    ready: countOf(status?.readyMachineCount),
    updated: countOf(status?.updatedMachineCount),
    degraded: countOf(status?.degradedMachineCount),
  };
}

export function podFact(pod: Pod, source: string): facts.PodFact {
  const { status } = pod;
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const stuck = containers.find(({ state }) => state?.waiting && state.waiting.reason !== 'PodInitializing');
  const scheduled = findCondition(status?.conditions, 'PodScheduled');
  return {
    ...factOf(pod, source),
    status: pod.metadata.deletionTimestamp ? 'Terminating' : textOf(stuck?.state?.waiting?.reason ?? status?.phase),
    ready: findCondition(status?.conditions, 'Ready')?.status === 'True',
    restarts: countOf(stuck?.restartCount),
    node: textOf(pod.spec?.nodeName),
    message: textOf(scheduled?.message ?? stuck?.lastState?.terminated?.message ?? stuck?.state?.waiting?.message),
  };
}

export function budgetFact(budget: PodDisruptionBudget, source: string): facts.BudgetFact {
  const { status } = budget;
  return {
    ...factOf(budget, source),
    allowed: countOf(status?.disruptionsAllowed),
    pods: countOf(status?.expectedPods),
  };
}

export function leaseFact(lease: Lease, source: string): facts.LeaseFact {
  const renewed = timeOf(lease.spec?.renewTime) ?? 0;
  const expires = renewed + (countOf(lease.spec?.leaseDurationSeconds) ?? 0) * SECOND;
  return { ...factOf(lease, source), held: Boolean(lease.spec?.holderIdentity), renewed, expires };
}

export function eventMessage(event: Event, source: string): facts.Message {
  const { kind, name, namespace } = event.involvedObject;
  return {
    source,
    text: [event.reason, event.message].flatMap((words) => textOf(words) ?? []).join(': '),
    level: 'warning',
    about: { kind: String(kind), name: String(name), namespace: textOf(namespace) },
    when: timeOf(event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp),
  };
}

interface InstallConfig {
  controlPlane?: { replicas?: number };
  compute?: { replicas?: number }[];
}

const DEFAULT_REPLICAS = 3;

export function installConfigOf({ data }: ConfigMap, source: string): facts.Settings['installConfig'] {
  const text = data?.['install-config'];
  if (!text) return undefined;
  const { controlPlane, compute = [{}] } = load(text) as InstallConfig;
  return {
    source,
    masters: countOf(controlPlane?.replicas) ?? DEFAULT_REPLICAS,
    workers: compute.reduce((sum, pool) => sum + (countOf(pool.replicas) ?? DEFAULT_REPLICAS), 0),
  };
}
