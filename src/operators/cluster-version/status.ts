import { type Condition, findCondition, isTrue, setConditions, statusOf } from '../../api/conditions.ts';
import type { ClusterOperator, ClusterVersion } from '../../api/config.ts';
import type { Release } from '../../release/releases.ts';
import { timestamp } from '../../system/duration.ts';

type Status = NonNullable<ClusterVersion['status']>;

/** How far the release has been applied. */
export interface Progress {
  readonly release: Release;
  readonly manifests: number;
  /** One message for each manifest that could not be applied. */
  readonly errors: readonly string[];
  /** Each operator of the release, with its ClusterOperator if that exists. */
  readonly operators: ReadonlyMap<string, ClusterOperator | undefined>;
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
  errors: readonly string[],
  unavailable: readonly string[],
  degraded: readonly string[],
): Failure | undefined {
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

/** What the spec asks for that this release cannot do is refused by name. */
function specConditions({ spec }: ClusterVersion, { version, image }: Release): Condition[] {
  const { version: wantedVersion, image: wantedImage } = spec.desiredUpdate ?? {};
  const other = [wantedVersion !== version && wantedVersion, wantedImage !== image && wantedImage].find(Boolean);
  const conditions: Condition[] = [
    other
      ? {
          type: 'ReleaseAccepted',
          status: 'False',
          reason: 'RetrievePayload',
          message: `Cannot update to ${other}: this version of Slipway does not update clusters. Clear spec.desiredUpdate.`,
        }
      : {
          type: 'ReleaseAccepted',
          status: 'True',
          reason: 'PayloadLoaded',
          message: `Payload loaded version="${version}" image="${image}"`,
        },
    spec.channel || spec.upstream
      ? {
          type: 'RetrievedUpdates',
          status: 'False',
          reason: 'NoUpstream',
          message: 'spec.channel and spec.upstream have no effect: this version of Slipway does not update clusters.',
        }
      : { type: 'RetrievedUpdates', status: 'False', reason: 'NoChannel', message: 'No update channel is set.' },
  ];
  if (spec.capabilities) {
    conditions.push({
      type: 'Invalid',
      status: 'True',
      reason: 'InvalidClusterVersion',
      message: 'spec.capabilities is not supported: every operator of the release runs.',
    });
  }
  if (spec.overrides?.some(({ unmanaged }) => unmanaged)) {
    conditions.push({
      type: 'Upgradeable',
      status: 'False',
      reason: 'ClusterVersionOverridesSet',
      message: 'Part of the release is unmanaged. Remove spec.overrides before updating.',
    });
  }
  return conditions;
}

export function versionStatus(
  current: ClusterVersion,
  { release, manifests, errors, operators }: Progress,
  now: number,
): Status {
  const { version, image } = release;
  const where = (test: (conditions: readonly Condition[] | undefined) => boolean): string[] =>
    [...operators].flatMap(([name, operator]) => (test(operator?.status?.conditions) ? [name] : [])).sort();
  const unavailable = where((conditions) => !isTrue(conditions, 'Available'));
  const degraded = where(
    (conditions) => isTrue(conditions, 'Available') && findCondition(conditions, 'Degraded')?.status !== 'False',
  );

  const [head, ...older] = current.status?.history ?? [];
  const wasDone = head?.state === 'Completed';
  const done = wasDone || (errors.length === 0 && unavailable.length === 0);
  // An operator that has not come up yet is what an install waits for, not a failure.
  const failure = failureOf(errors, wasDone ? unavailable : [], degraded);

  const total = manifests + operators.size;
  const applied = total - errors.length - unavailable.length;
  const waiting = unavailable.length > 0 ? `, waiting on ${unavailable.join(', ')}` : '';
  const fine = done
    ? `Cluster version is ${version}`
    : `Working towards ${version}: ${applied} of ${total} done (${Math.trunc((100 * applied) / total)}% complete)${waiting}`;
  const progress = failure
    ? `${done ? 'Error while reconciling' : 'Unable to apply'} ${version}: ${failure.summary}`
    : fine;

  const conditions: Condition[] = [
    { type: 'Available', status: statusOf(done), message: done ? `Done applying ${version}` : undefined },
    { type: 'Failing', status: statusOf(failure !== undefined), reason: failure?.reason, message: failure?.message },
    { type: 'Progressing', status: statusOf(!done), reason: failure?.reason, message: progress },
    ...specConditions(current, release),
  ];
  const started = head ?? {
    state: 'Partial',
    startedTime: timestamp(now),
    completionTime: null,
    version,
    image,
    verified: false,
  };
  return {
    desired: { version, image },
    observedGeneration: current.metadata.generation ?? 0,
    versionHash: Buffer.from(image).toString('base64url'),
    history: [
      done && !wasDone ? { ...started, state: 'Completed', completionTime: timestamp(now) } : started,
      ...older,
    ],
    conditions: setConditions(current.status?.conditions, conditions, now).filter((kept) =>
      findCondition(conditions, kept.type),
    ),
    availableUpdates: null,
  };
}
