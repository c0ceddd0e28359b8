// Fields that all kinds share. Objects come from files too, so a field may be null or of the wrong type.
import type { Condition } from '../../api/conditions.ts';
import type { KubeObject } from '../../api/meta.ts';
import type { ConditionFact, Conditions, Fact, Moment } from '../../health/snapshot.ts';

/** YAML reads a name such as `4.20` or `0` as a number. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function countOf(value: unknown): number | undefined {
  return typeof value === 'number' ? value : undefined;
}

export function timeOf(value: unknown): number | undefined {
  const ms = value instanceof Date ? value.getTime() : Date.parse(textOf(value) ?? '');
  return ms > 0 ? ms : undefined;
}

export function momentOf(value: unknown): Moment | undefined {
  const at = timeOf(value);
  return at === undefined ? undefined : { at };
}

/** The status of a condition whose quotes were lost is read by YAML as a boolean. */
function statusText(status: unknown): string {
  if (typeof status === 'boolean') return status ? 'True' : 'False';
  return textOf(status) ?? 'Unknown';
}

export function conditionsOf(conditions: readonly Condition[] | undefined): Conditions {
  const byType: Record<string, ConditionFact> = {};
  for (const { type, status, reason, message, lastTransitionTime } of conditions ?? []) {
    byType[type] = {
      status: statusText(status),
      reason: textOf(reason),
      message: textOf(message),
      since: momentOf(lastTransitionTime),
    };
  }
  return byType;
}

/** The conditions that look bad by their names alone, for kinds that no rule knows. */
export function complaintsIn(conditions: Conditions): { source?: string; text: string }[] {
  return Object.entries(conditions).flatMap(([type, { status, reason, message, source } = { status: '' }]) => {
    const lacking = /(Available|Ready|Succeeding|Scheduled|Validated)$/.test(type) ? 'False' : undefined;
    const bad = /(Degraded|Fail\w*|Error)$/.test(type) ? 'True' : lacking;
    return status === bad ? [{ source, text: `${type}=${status}: ${message ?? reason ?? ''}` }] : [];
  });
}

export function factOf({ metadata }: KubeObject, source: string): Fact {
  return {
    name: String(metadata.name),
    namespace: textOf(metadata.namespace),
    created: momentOf(metadata.creationTimestamp),
    source,
    whole: true,
  };
}

export function isBehind({ metadata }: KubeObject, observedGeneration: number | undefined): boolean {
  return (observedGeneration ?? 0) < (metadata.generation ?? 0);
}
