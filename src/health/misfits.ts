// The scheduler's word that a pod fits no node, wherever it was said: by the pod, an event, a log or an operator.
import { operatorOfPod } from './operator-graph.ts';
import type { Situation } from './situation.ts';
import type { Fact, Sourced } from './snapshot.ts';

export const NO_FIT =
  /0\/\d+ nodes are available:? ?.*?(?=\.? preemption:|\. Pod \\*"|\. Make sure|\n|$)|[Nn]o nodes (?:are )?available (?:to schedule pods|that match all of the (?:following )?predicates.*)|failed to fit in any node.*/;

type PodRef = Pick<Fact, 'name' | 'namespace' | 'created' | 'whole'>;

export interface Misfit extends Sourced {
  readonly pod?: PodRef;
  readonly operator?: string;
  readonly reasons: string;
  /** All that was said, where that is the only way to tell which pod is meant. */
  readonly context?: string;
}

function misfitIn(text: string | undefined, { source, quote }: Sourced, about?: PodRef, operator?: string): Misfit[] {
  const reasons = NO_FIT.exec(text ?? '')?.[0];
  if (!text || !reasons) return [];
  const name = /[Pp]od \\*"([\w.-]+)\\*" cannot be scheduled/.exec(text)?.[1];
  const pod = about ?? (name ? { name } : undefined);
  return [
    { source, quote, reasons, context: pod ? undefined : text, pod, operator: operator ?? (pod && operatorOfPod(pod)) },
  ];
}

export function misfitsIn({ snapshot: { pods, operators }, messages }: Situation): Misfit[] {
  const byName = new Map(pods.map((pod) => [pod.name, pod]));
  return [
    ...pods.flatMap((pod) => misfitIn(pod.message, pod, pod)),
    ...messages.flatMap(({ text, about, ...where }) =>
      misfitIn(text, where, about?.kind === 'Pod' ? (byName.get(about.name) ?? about) : undefined),
    ),
    ...operators.flatMap((operator) =>
      Object.values(operator.conditions).flatMap((condition) =>
        misfitIn(condition?.message, { ...operator, ...condition }, undefined, operator.name),
      ),
    ),
  ];
}
