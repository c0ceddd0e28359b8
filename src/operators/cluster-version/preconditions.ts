import { type Condition, findCondition } from '../../api/conditions.ts';
import type { ClusterOperator, ClusterVersion } from '../../api/config.ts';
import type { Labels } from '../../api/meta.ts';
import { isOneHop, minorOf, type Updates } from '../../release/graph.ts';
import { compareVersions, nameOf, type Release } from '../../release/releases.ts';
import { recommendation } from './available-updates.ts';

export const ADMIN_GATES = { namespace: 'openshift-config-managed', name: 'admin-gates' } as const;
export const ADMIN_ACKS = { namespace: 'openshift-config', name: 'admin-acks' } as const;

interface Obstacle {
  readonly reason: string;
  readonly message: string;
}

export interface Standing {
  readonly spec: ClusterVersion['spec'];
  readonly release: Release;
  readonly updating: boolean;
  /** Every ClusterOperator, other people's too. */
  readonly operators: readonly ClusterOperator[];
  readonly gates: Labels;
  readonly acks: Labels;
}

function operatorObstacles(operators: readonly ClusterOperator[]): Obstacle[] {
  return operators.flatMap(({ metadata, status }) => {
    const { status: value, reason, message = '' } = findCondition(status?.conditions, 'Upgradeable') ?? {};
    if (value !== 'False') return [];
    const said = `Cluster operator ${metadata.name} should not be upgraded between minor versions: ${message}`;
    return [{ reason: reason ?? 'ClusterOperatorNotUpgradeable', message: said }];
  });
}

function gateObstacles({ release, gates, acks }: Standing): Obstacle[] {
  return Object.entries(gates)
    .filter(([gate]) => gate.startsWith(`ack-${minorOf(release.version)}-`) && acks[gate] !== 'true')
    .map(([gate, why]) => ({
      reason: 'AdminAckRequired',
      message: `${why} To acknowledge it, set ${gate} to "true" in ConfigMap ${ADMIN_ACKS.namespace}/${ADMIN_ACKS.name}.`,
    }));
}

/** Why the cluster should not move to another minor version. Like OpenShift's, it is absent when all is well. */
export function upgradeableCondition(standing: Standing): Condition | undefined {
  const { spec, release, updating, operators } = standing;
  const obstacles = [...operatorObstacles(operators), ...gateObstacles(standing)];
  if (spec.overrides?.some(({ unmanaged }) => unmanaged)) {
    const message = 'Part of the release is unmanaged. Remove spec.overrides before updating.';
    obstacles.push({ reason: 'ClusterVersionOverridesSet', message });
  }
  if (updating) obstacles.push({ reason: 'UpdateInProgress', message: `The update to ${release.version} is running.` });
  const [first, second] = obstacles;
  if (!first) return undefined;
  const lines = [
    'Cluster should not be upgraded between minor versions for multiple reasons:',
    ...obstacles.map(({ message }) => `* ${message}`),
  ];
  const why = second ? { reason: 'MultipleReasons', message: lines.join('\n') } : first;
  return { type: 'Upgradeable', status: 'False', ...why };
}

export interface Objection {
  readonly message: string;
  /** `force` overrides what only `blocks`. What is `impossible` would break Kubernetes' version skew. */
  readonly weight: 'warns' | 'blocks' | 'impossible';
}

export function objection(weight: Objection['weight'], name: string, reason: string, detail: string): Objection {
  return { weight, message: `Precondition "${name}" failed because of "${reason}": ${detail}` };
}

function hopObjections(from: Release, to: Release): Objection[] {
  if (compareVersions(to.version, from.version) < 0 || to.revision < from.revision) {
    const detail = `${nameOf(to)} is older than ${nameOf(from)}, and a cluster cannot go back`;
    return [objection('impossible', 'ClusterVersionRollback', 'LowDesiredVersion', detail)];
  }
  if (isOneHop(from.version, to.version)) return [];
  const detail = `${to.version} is more than one minor version after ${from.version}`;
  return [objection('impossible', 'ClusterVersionGiantHop', 'MultipleMinorVersionsUpdate', detail)];
}

function graphObjections(from: Release, to: Release, updates: Updates | undefined): Objection[] {
  if (from.version === to.version || updates?.available.some(({ version }) => version === to.version)) return [];
  const risks = updates?.conditional.find(({ release }) => release.version === to.version)?.risks;
  const unknown = { reason: 'UnknownUpdate', message: `no known update leads from ${from.version} to ${to.version}` };
  const { reason = '', message = '' } = risks ? recommendation(risks) : unknown;
  return [objection('warns', 'ClusterVersionRecommendedUpdate', reason, message)];
}

export function preconditions(
  from: Release,
  to: Release,
  upgradeable: Condition | undefined,
  updates: Updates | undefined,
): Objection[] {
  const hops = hopObjections(from, to);
  if (hops.length > 0) return hops;
  const weight = minorOf(from.version) === minorOf(to.version) ? 'warns' : 'blocks';
  return [
    ...(upgradeable
      ? [objection(weight, 'ClusterVersionUpgradeable', upgradeable.reason ?? '', upgradeable.message ?? '')]
      : []),
    ...graphObjections(from, to, updates),
  ];
}

export function describeObjections(objections: readonly Objection[]): string {
  const messages = objections.map(({ message }) => message);
  return messages.length < 2
    ? messages.join('')
    : ['Multiple precondition checks failed:', ...messages.map((message) => `* ${message}`)].join('\n');
}
