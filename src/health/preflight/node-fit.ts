// The scheduler's filters that look at a pod and a node alone.
import type { Taint } from '../../api/core.ts';
import type { Labels } from '../../api/meta.ts';
import { matches, type Requirement } from '../../api/selector.ts';
import type { Candidate, Demands, NodeTerm } from './facts.ts';

export const CORDON_TAINT: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

function satisfies(requirement: Requirement, labels: Labels): boolean {
  const { key, operator, values = [] } = requirement;
  if (operator !== 'Gt' && operator !== 'Lt') return matches({ matchExpressions: [requirement] }, labels);
  const [actual = Number.NaN, bound = Number.NaN] = [labels[key], values[0]].map((text = '') =>
    /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN,
  );
  return operator === 'Gt' ? actual > bound : actual < bound;
}

/** Unlike an empty label selector, an empty term matches nothing. */
function matchesTerm({ matchExpressions = [], matchFields = [] }: NodeTerm, { name, labels }: Candidate): boolean {
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((requirement) => satisfies(requirement, labels)) &&
    matchFields.every((requirement) => satisfies(requirement, { 'metadata.name': name }))
  );
}

export function selects({ nodeSelector, nodeTerms }: Demands, node: Candidate): boolean {
  return (
    matches({ matchLabels: nodeSelector }, node.labels) && (nodeTerms?.some((term) => matchesTerm(term, node)) ?? true)
  );
}

export function tolerates({ tolerations = [] }: Demands, taint: Taint): boolean {
  return tolerations.some(
    ({ key, operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || value === (taint.value ?? '')),
  );
}

export function repellingTaints(pod: Demands, node: Candidate): Taint[] {
  return node.taints.filter((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(pod, taint));
}
