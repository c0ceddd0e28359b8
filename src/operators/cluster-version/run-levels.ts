import { findCondition, isTrue } from '../../api/conditions.ts';
import type { ClusterOperator } from '../../api/config.ts';
import type { Release } from '../../release/releases.ts';
import { RELEASE_IMAGE } from '../runtime/operator-release.ts';

/** Kubernetes' version skew sets the order: API servers, then their controllers, and kubelets last. */
const RUN_LEVELS: Readonly<Record<string, number>> = {
  etcd: 19,
  'kube-apiserver': 20,
  'kube-controller-manager': 25,
  'kube-scheduler': 25,
  'machine-api': 30,
  'control-plane-machine-set': 30,
  'machine-config': 80,
};
const DEFAULT_LEVEL = 50;

/** Each operator of the release, with its ClusterOperator if that exists. */
export type Operators = ReadonlyMap<string, ClusterOperator | undefined>;

const levelOf = (name: string): number => RUN_LEVELS[name] ?? DEFAULT_LEVEL;

export function hasReached(operator: ClusterOperator | undefined, { image }: Release): boolean {
  return operator?.status?.versions?.some(({ name, version }) => name === RELEASE_IMAGE && version === image) ?? false;
}

function hasPassed(operator: ClusterOperator | undefined, release: Release): boolean {
  const conditions = operator?.status?.conditions;
  const isWell = isTrue(conditions, 'Available') && findCondition(conditions, 'Degraded')?.status === 'False';
  return isWell && hasReached(operator, release);
}

/** The operators of the lowest run level that has not passed. None means that the update is complete. */
export function operatorsInTurn(operators: Operators, release: Release): string[] {
  const left = [...operators].flatMap(([name, operator]) => (hasPassed(operator, release) ? [] : [name]));
  const level = Math.min(...left.map(levelOf));
  return left.filter((name) => levelOf(name) === level).sort();
}
