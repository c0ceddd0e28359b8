import { type Condition, findCondition, isTrue, setConditions, statusOf } from '../../api/conditions.ts';
import type { ClusterVersion } from '../../api/config.ts';
import { HOST_UPDATE_FAILED } from '../../api/node-updates.ts';
import type { Release } from '../../release/releases.ts';
import { timestamp } from '../../system/duration.ts';
import type { Admission } from './admission.ts';
import { type Retrieval, recommendation } from './available-updates.ts';
import { hasReached, type Operators } from './run-levels.ts';

type Status = NonNullable<ClusterVersion['status']>;
type History = NonNullable<Status['history']>;

const HISTORY_LIMIT = 100;

/** How far the release has been applied. */
export interface Progress {
  readonly release: Release;
  readonly manifests: number;
  /** One message for each manifest that could not be applied. */
  readonly errors: readonly string[];
  readonly operators: Operators;
  /** What an update is waiting for, if it is not complete. */
  readonly waitingOn: readonly string[];
  readonly hostFailures: readonly string[];
  readonly admission: Admission;
  readonly retrieval: Retrieval;
  readonly upgradeable: Condition | undefined;
}

/** The install is no update. */
export function isUpdating({ status }: Pick<ClusterVersion, 'status'>): boolean {
  const [head, previous] = status?.history ?? [];
  return previous !== undefined && head?.state !== 'Completed';
}

interface Failure {
  readonly reason: string;
  readonly message: string;
  readonly summary: string;
}

function operatorFailure(names: readonly string[], reason: string, state: string): Failure[] {
  const [first, second] = names;
  if (first === undefined) return [];
  if (second === undefined) {
    return [
      {
        reason: `ClusterOperator${reason}`,
        message: `Cluster operator ${first} is ${state}`,
        summary: `the cluster operator ${first} is ${state}`,
      },
    ];
  }
  return [
    {
      reason: `ClusterOperators${reason}`,
      message: `Cluster operators ${names.join(', ')} are ${state}`,
      summary: `some cluster operators are ${state}`,
    },
  ];
}

function failureOf(
  { errors, hostFailures }: Progress,
  unavailable: readonly string[],
  degraded: readonly string[],
): Failure | undefined {
  const summary = 'a host has gone back to the release that it had';
  if (hostFailures.length > 0) return { reason: HOST_UPDATE_FAILED, message: hostFailures.join('\n'), summary };
  const failures = [
    ...errors.map((message) => ({
      reason: 'UpdatePayloadFailed',
      message,
      summary: 'part of the release could not be applied',
    })),
    ...operatorFailure(unavailable, 'NotAvailable', 'not available'),
    ...operatorFailure(degraded, 'Degraded', 'degraded'),
  ];
  if (failures.length < 2) return failures[0];
  const message = [
    'Multiple errors are preventing progress:',
    ...failures.map((failure) => `* ${failure.message}`),
  ].join('\n');
  return { reason: 'MultipleErrors', message, summary: 'several errors have occurred' };
}

function specConditions({ capabilities }: ClusterVersion['spec']): Condition[] {
  const message = 'spec.capabilities is not supported: every operator of the release runs.';
  return capabilities ? [{ type: 'Invalid', status: 'True', reason: 'InvalidClusterVersion', message }] : [];
}

/** A new target goes in front. One that it replaces half-way keeps its state, so an abandoned update stays Partial. */
function historyWith(history: History, { release, admission: { accepted } }: Progress, now: number): History {
  const [head, ...older] = history;
  if (head && !accepted) return history;
  const entry = {
    state: 'Partial',
    startedTime: timestamp(now),
    completionTime: null,
    version: release.version,
    image: release.image,
    verified: accepted !== undefined,
    acceptedRisks: accepted?.risks,
  };
  const ended = head ? [{ ...head, completionTime: head.completionTime ?? timestamp(now) }] : [];
  return [entry, ...ended, ...older].slice(0, HISTORY_LIMIT);
}

function completed(history: History, now: number): History {
  return history.map((entry, index) =>
    index === 0 && entry.state !== 'Completed'
      ? { ...entry, state: 'Completed', completionTime: timestamp(now) }
      : entry,
  );
}

function updatesStatus(
  before: Status | undefined,
  { updates }: Retrieval,
  now: number,
): Pick<Status, 'availableUpdates' | 'conditionalUpdates'> {
  const conditionalUpdates = updates?.conditional.map(({ release, risks }, index) => {
    const earlier = before?.conditionalUpdates?.[index]?.conditions as Condition[] | undefined;
    return { release, risks, conditions: setConditions(earlier, [recommendation(risks)], now) };
  });
  return {
    availableUpdates: updates?.available.length ? updates.available : null,
    conditionalUpdates: conditionalUpdates?.length ? conditionalUpdates : undefined,
  };
}

/** Whether the release is fully applied, and the conditions Failing and Progressing. */
function assess(history: History, progress: Progress): { done: boolean; conditions: Condition[] } {
  const { release, manifests, errors, operators } = progress;
  const where = (test: (conditions: readonly Condition[] | undefined) => boolean): string[] =>
    [...operators].flatMap(([name, operator]) => (test(operator?.status?.conditions) ? [name] : [])).sort();
  const unavailable = where((conditions) => !isTrue(conditions, 'Available'));
  const degraded = where(
    (conditions) => isTrue(conditions, 'Available') && findCondition(conditions, 'Degraded')?.status !== 'False',
  );
  const wasDone = history[0]?.state === 'Completed';
  const installing = !wasDone && history.length === 1;
  const waitingOn = installing ? unavailable : progress.waitingOn;
  const done = wasDone || (errors.length === 0 && waitingOn.length === 0);
  // An operator that has not come up yet is what an install waits for, not a failure. So is one that an update brings.
  const failing = unavailable.filter((name) => wasDone || operators.get(name)?.status?.conditions);
  const failure = failureOf(progress, installing ? [] : failing, degraded);

  const total = manifests + operators.size;
  const behind = installing ? unavailable : [...operators.values()].filter((one) => !hasReached(one, release));
  const applied = total - errors.length - behind.length;
  const waiting = waitingOn.length > 0 ? `, waiting on ${waitingOn.join(', ')}` : '';
  const { version } = release;
  const fine = done
    ? `Cluster version is ${version}`
    : `Working towards ${version}: ${applied} of ${total} done (${Math.trunc((100 * applied) / total)}% complete)${waiting}`;
  const message = failure
    ? `${done ? 'Error while reconciling' : 'Unable to apply'} ${version}: ${failure.summary}`
    : fine;
  const conditions = [
    { type: 'Failing', status: statusOf(failure !== undefined), reason: failure?.reason, message: failure?.message },
    { type: 'Progressing', status: statusOf(!done), reason: failure?.reason, message },
  ];
  return { done, conditions };
}

export function versionStatus(current: ClusterVersion, progress: Progress, now: number): Status {
  const { release, admission, retrieval, upgradeable } = progress;
  const { version, image } = release;
  const started = historyWith(current.status?.history ?? [], progress, now);
  const { done, conditions: ofProgress } = assess(started, progress);
  const history = done ? completed(started, now) : started;
  const applied = history.find(({ state }) => state === 'Completed')?.version;
  const conditions: Condition[] = [
    { type: 'Available', status: statusOf(applied !== undefined), message: applied && `Done applying ${applied}` },
    ...ofProgress,
    admission.condition,
    retrieval.condition,
    ...specConditions(current.spec),
    ...(upgradeable ? [upgradeable] : []),
  ];
  return {
    desired: { ...retrieval.updates?.current, version, image },
    observedGeneration: current.metadata.generation ?? 0,
    versionHash: Buffer.from(image).toString('base64url'),
    history,
    conditions: setConditions(current.status?.conditions, conditions, now).filter((kept) =>
      findCondition(conditions, kept.type),
    ),
    ...updatesStatus(current.status, retrieval, now),
  };
}
