// Turns objects into what preflight reads. Each function throws for an object that is malformed.
import type { Budget, Candidate, OfferedUpdate, Resident, Workload } from '../../health/preflight/facts.ts';
import { amountsOf, demandsOf } from './demands.ts';
import { budgetSchema, nodeSchema, podSchema, versionSchema, workloadSchema } from './schemas.ts';

export function candidateOf(object: unknown, source: string): Candidate {
  const { metadata, spec, status } = nodeSchema.parse(object);
  return {
    name: metadata.name,
    source,
    labels: metadata.labels ?? {},
    taints: spec?.taints ?? [],
    cordoned: spec?.unschedulable === true,
    allocatable: status?.allocatable && amountsOf(status.allocatable),
  };
}

/** Gives nothing for a pod that has no node, has ended or is on its way out. */
export function residentOf(object: unknown): Resident | undefined {
  const { metadata, spec, status } = podSchema.parse(object);
  const { name, namespace = 'default', labels, deletionTimestamp } = metadata;
  if (!spec?.nodeName || deletionTimestamp || /^(Succeeded|Failed)$/.test(status?.phase ?? '')) return undefined;
  return { ...demandsOf(spec, namespace, labels), name, node: spec.nodeName };
}

/** Takes a Deployment or a StatefulSet. */
export function workloadOf(object: unknown, source: string): Workload {
  const { kind, metadata, spec } = workloadSchema.parse(object);
  const { name, namespace = 'default' } = metadata;
  const { replicas = 1, selector, template } = spec;
  return {
    kind,
    name,
    namespace,
    source,
    replicas,
    selector,
    pod: demandsOf(template.spec, namespace, template.metadata?.labels),
  };
}

export function budgetOf(object: unknown, source: string): Budget {
  const { metadata, spec, status } = budgetSchema.parse(object);
  return { name: metadata.name, namespace: metadata.namespace ?? 'default', source, ...spec, ...status };
}

export function updatesOf(object: unknown, source: string): OfferedUpdate[] {
  const { availableUpdates = [], conditionalUpdates = [] } = versionSchema.parse(object).status ?? {};
  const conditional = conditionalUpdates.map(({ release, conditions }) => {
    const { status, message = '' } = conditions?.find(({ type }) => type === 'Recommended') ?? {};
    return { ...release, risk: /^true$/i.test(status ?? '') ? undefined : message };
  });
  return [...availableUpdates, ...conditional].map((update) => ({ ...update, source }));
}
