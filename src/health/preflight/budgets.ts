// Disruption budgets that no amount of waiting makes allow a drain.
import { matches } from '../../api/selector.ts';
import { groupBy } from '../../system/group-by.ts';
import { citeAll, type Finding, refs, target } from '../finding.ts';
import { count, subject } from '../wording.ts';
import type { Budget, ClusterState, Resident } from './facts.ts';

interface Covering extends Budget {
  readonly covered: readonly Resident[];
  /** How many pods it would cover if all were running. */
  readonly expected: number;
}

/** Kubernetes rounds a percentage up, for both fields. */
function scaled(limit: number | string, total: number): number {
  return typeof limit === 'number' ? limit : Math.ceil((Number.parseInt(limit, 10) * total) / 100);
}

function allowsNone({ minAvailable, maxUnavailable, expected }: Covering): boolean {
  if (expected === 0) return false;
  if (maxUnavailable !== undefined) return scaled(maxUnavailable, expected) === 0;
  return minAvailable !== undefined && scaled(minAvailable, expected) >= expected;
}

/** OpenShift's guards have a pod on each master. One that allows nothing only shows that a master is away. */
function isGuard({ name, namespace = '' }: Budget): boolean {
  return namespace.startsWith('openshift-') && name.includes('guard');
}

function describe({ name, minAvailable, maxUnavailable, expected }: Covering): string {
  const limit = maxUnavailable === undefined ? `minAvailable ${minAvailable}` : `maxUnavailable ${maxUnavailable}`;
  return `${name}: ${limit} of ${count(expected, 'pod')}`;
}

function strictFindings(budgets: readonly Covering[]): Finding[] {
  const strict = budgets.filter((budget) => allowsNone(budget) && !isGuard(budget));
  const [first] = strict;
  if (!first) return [];
  return [
    {
      code: 'BudgetNeverAllowsDrain',
      urgency: 'act',
      message: `${subject('PodDisruptionBudget', strict, 'can never allow a drain')}: every pod must stay available`,
      remedy: `Give the workload another replica, or relax the budget: oc edit pdb ${target(first)}`,
      objects: refs('PodDisruptionBudget', strict),
      evidence: citeAll(strict, describe),
      breaks: ['drain'],
    },
  ];
}

/** The API server refuses to evict a pod that has two budgets, whatever they allow. */
function overlapFindings(budgets: readonly Covering[]): Finding[] {
  const claims = groupBy(
    budgets.flatMap((budget) => budget.covered.map((pod) => ({ pod, budget }))),
    ({ pod }) => pod,
  );
  const contested = [...claims.values()].filter((group) => group.length > 1).flat();
  const overlapping = [...new Set(contested.map(({ budget }) => budget))];
  const [first] = overlapping;
  if (!first) return [];
  return [
    {
      code: 'BudgetsOverlap',
      urgency: 'act',
      message: `${subject('PodDisruptionBudget', overlapping, 'can never allow a drain')}: a pod with two budgets cannot be evicted`,
      remedy: `Delete one, or narrow its selector: oc describe pdb ${target(first)}`,
      objects: refs('PodDisruptionBudget', overlapping),
      symptoms: refs(
        'Pod',
        contested.map(({ pod }) => pod),
      ),
      evidence: citeAll(overlapping, ({ name, covered }) => `${name} selects ${count(covered.length, 'pod')}`),
      breaks: ['drain'],
    },
  ];
}

export function drainFindings({ budgets, pods, live }: ClusterState): Finding[] {
  const byNamespace = groupBy(pods, ({ namespace }) => namespace);
  const covering = budgets.map((budget): Covering => {
    const { selector, namespace, expectedPods } = budget;
    const covered = byNamespace.get(namespace)?.filter(({ labels }) => selector && matches(selector, labels)) ?? [];
    // Pods that are pending or have ended count towards a budget, but hold up no drain.
    const idle = live && covered.length === 0;
    return { ...budget, covered, expected: idle ? 0 : expectedPods || covered.length };
  });
  return [...strictFindings(covering), ...overlapFindings(covering)];
}
