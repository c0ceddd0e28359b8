import { timestamp } from '../system/duration.ts';

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  severity?: string;
  lastTransitionTime?: string;
}

export function findCondition<C extends Condition>(conditions: readonly C[] | undefined, type: string): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

export function isTrue(conditions: readonly Condition[] | undefined, type: string): boolean {
  return findCondition(conditions, type)?.status === 'True';
}

export function statusOf(value: boolean): 'True' | 'False' {
  return value ? 'True' : 'False';
}

/** Replaces or adds each of `updates`. A transition time moves only when the status flips. */
export function setConditions(
  current: readonly Condition[] | undefined,
  updates: readonly Condition[],
  now: number,
): (Condition & { lastTransitionTime: string })[] {
  const merged = new Map([...(current ?? []), ...updates].map((condition) => [condition.type, condition]));
  return [...merged.values()].map((condition) => {
    const before = findCondition(current, condition.type);
    const since = before?.status === condition.status ? before.lastTransitionTime : undefined;
    return { ...condition, lastTransitionTime: since ?? timestamp(now) };
  });
}
