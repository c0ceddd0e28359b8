import { findCondition } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import type { Machine, MachineSet } from '../../api/machine.ts';
import { matches, selectorText } from '../../api/selector.ts';
import { SECOND } from '../../system/duration.ts';

type Status = NonNullable<MachineSet['status']>;

const MOST_REPLICAS = 5000;
const MARKS = ['machine.openshift.io/delete-machine', 'machine.openshift.io/cluster-api-delete-machine'];

/** Why the set cannot be acted on, if it cannot. */
export function invalidity({ spec = {} }: MachineSet): string | undefined {
  const { selector = {}, template, replicas = 1 } = spec;
  if (selectorText(selector) === '') return 'spec.selector is empty, so it would take over every Machine';
  if (!matches(selector, template?.metadata?.labels))
    return 'spec.selector does not match spec.template.metadata.labels';
  return replicas > MOST_REPLICAS ? `spec.replicas is above the limit of ${MOST_REPLICAS}` : undefined;
}

function isMarked({ metadata, status }: Machine): boolean {
  return MARKS.some((mark) => metadata.annotations?.[mark]) || Boolean(status?.errorReason || status?.errorMessage);
}

/** The Machines in the order in which scaling down removes them: marked or failed ones first, then by the policy. */
export function deletionOrder(
  machines: readonly Machine[],
  policy: 'Random' | 'Newest' | 'Oldest' = 'Random',
): Machine[] {
  const born = ({ metadata }: Machine): number => Date.parse(metadata.creationTimestamp ?? '');
  const rank = {
    Random: ({ status }: Machine) => (status?.nodeRef ? 1 : 0),
    Oldest: born,
    Newest: (machine: Machine) => -born(machine),
  }[policy];
  return machines.toSorted(
    (a, b) =>
      Number(isMarked(b)) - Number(isMarked(a)) || rank(a) - rank(b) || (a.metadata.name < b.metadata.name ? -1 : 1),
  );
}

/** The set's counts, and how long until one of them changes with time alone. Zero counts are left out, as upstream does. */
export function setStatus(
  set: MachineSet,
  members: readonly Machine[],
  nodeOf: (name: string) => Node | undefined,
  now: number,
): { status: Status; after?: number } {
  const { minReadySeconds = 0, selector = {}, template } = set.spec ?? {};
  const availableAt = members.flatMap(({ status }) => {
    const ready = findCondition(nodeOf(status?.nodeRef?.name ?? '')?.status?.conditions, 'Ready');
    if (ready?.status !== 'True') return [];
    return minReadySeconds > 0 ? Date.parse(ready.lastTransitionTime ?? '') + minReadySeconds * SECOND : 0;
  });
  const pending = availableAt.filter((time) => time > now);
  const labelled = members.filter(({ metadata }) =>
    matches({ matchLabels: template?.metadata?.labels }, metadata.labels),
  );
  const errorMessage = invalidity(set);
  const status = {
    replicas: members.length,
    fullyLabeledReplicas: labelled.length || undefined,
    readyReplicas: availableAt.length || undefined,
    availableReplicas: availableAt.length - pending.length || undefined,
    observedGeneration: set.metadata.generation,
    labelSelector: selectorText(selector),
    errorReason: errorMessage && 'InvalidConfiguration',
    errorMessage,
  };
  return { status, after: pending.length > 0 ? Math.min(...pending) - now : undefined };
}

/** Whether all that is new is that more Machines are Ready, though not yet all. */
export function isPartWay(
  before: Status | undefined,
  { replicas, observedGeneration, readyReplicas = 0 }: Status,
): boolean {
  if (before?.observedGeneration !== observedGeneration || before?.replicas !== replicas) return false;
  return readyReplicas > (before?.readyReplicas ?? 0) && readyReplicas !== replicas;
}
