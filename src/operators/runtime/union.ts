import type { Condition } from '../../api/conditions.ts';
import { MINUTE } from '../../system/duration.ts';

const GOOD = { Available: 'True', Progressing: 'False', Degraded: 'False' } as const;
export type UnionType = keyof typeof GOOD;
export const UNION_TYPES = Object.keys(GOOD) as UnionType[];

/** Most errors heal on a retry, so one must last this long before it makes an operator Degraded. */
export const DEGRADED_INERTIA = 2 * MINUTE;

export interface Union {
  readonly condition: Condition;
  /** When a bad input that is still too young will start to count. */
  readonly maturesAt?: number;
}

function messageOf(inputs: readonly Condition[]): string {
  return inputs
    .flatMap(({ type, message }) => [...new Set(message ? message.split('\n') : [])].map((line) => `${type}: ${line}`))
    .join('\n');
}

/** Folds the conditions whose type ends in `type` into one, by the rules of OpenShift's status syncer. */
export function unite(type: UnionType, all: readonly Condition[], now: number, inertia: number): Union {
  const inputs = all.filter((input) => input.type.endsWith(type)).toSorted((a, b) => (a.type < b.type ? -1 : 1));
  if (inputs.length === 0) return { condition: { type, status: 'Unknown', reason: 'NoData' } };

  const good = GOOD[type];
  const bad = inputs.filter(({ status }) => status !== good);
  const maturesAt = Math.min(...bad.map(({ lastTransitionTime = '' }) => Date.parse(lastTransitionTime) + inertia));
  if (bad.length === 0 || (inertia > 0 && maturesAt > now)) {
    const condition = { type, status: good, reason: 'AsExpected', message: messageOf(inputs) || 'All is well' };
    return { condition, maturesAt: bad.length > 0 ? maturesAt : undefined };
  }
  const status = bad.find((input) => input.status !== 'Unknown')?.status ?? 'Unknown';
  const reasons = bad.map((input) => [input.type.slice(0, -type.length), input.reason].filter(Boolean).join('_'));
  return { condition: { type, status, reason: reasons.sort().join('::'), message: messageOf(bad) } };
}
