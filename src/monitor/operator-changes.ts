// What a change of a ClusterOperator or of the ClusterVersion adds to the timeline.
import { type Condition, findCondition } from '../api/conditions.ts';
import type { ClusterOperator, ClusterVersion } from '../api/config.ts';
import { ALARMS, GOOD_STATUS, type Locator } from '../evidence/ci/interval.ts';
import { type Happening, messageFor, type Timeline } from './timeline.ts';

export const UPGRADE = 'Upgrade';
export const MISSED_CHANGE = 'MissedChange';

function locatorOf(name: string): Locator {
  return { type: 'ClusterOperator', keys: { clusteroperator: name } };
}

function conditionOf(operator: ClusterOperator | undefined, type: string): Condition | undefined {
  return findCondition(operator?.status?.conditions, type);
}

function describe(name: string, source: string, { type, status, reason = '', message = '' }: Condition): Happening {
  return {
    level: status === GOOD_STATUS[type] || type === 'Progressing' ? 'Warning' : 'Error',
    source,
    locator: locatorOf(name),
    message: messageFor(reason, message, { condition: type, status }),
  };
}

function recordCondition(timeline: Timeline, name: string, now: Condition, was: Condition | undefined): void {
  const good = GOOD_STATUS[now.type];
  const isBad = now.status !== good;
  // An exception for one reason must not cover another that takes its place.
  const isNewAlarm = isBad && now.type !== 'Progressing' && now.reason !== was?.reason;
  if (now.status !== (was?.status ?? good) || isNewAlarm)
    timeline.instant(describe(name, 'ClusterOperatorMonitor', now));
  timeline.track(`operator ${name} ${now.type}`, isBad ? describe(name, 'OperatorState', now) : undefined);
}

export function recordOperator(timeline: Timeline, after?: ClusterOperator, before?: ClusterOperator): void {
  const name = (after ?? before)?.metadata.name ?? '';
  for (const type of Object.keys(GOOD_STATUS)) {
    const was = conditionOf(before, type);
    const gone = after
      ? { type, status: 'Unknown', reason: 'ConditionRemoved', message: 'the operator no longer reports it' }
      : { type, status: 'Unknown', reason: 'OperatorDeleted', message: 'the ClusterOperator was deleted' };
    const now = conditionOf(after, type) ?? (was && gone);
    if (now) recordCondition(timeline, name, now, was);
  }
}

/** Conditions that have the status they had, but a new transition time: across a break, they may have flipped twice. */
export function possibleMisses(after: ClusterOperator, before: ClusterOperator): Happening[] {
  return ALARMS.flatMap((type) => {
    const [now, was] = [conditionOf(after, type), conditionOf(before, type)];
    if (!now || now.status !== was?.status || now.lastTransitionTime === was.lastTransitionTime) return [];
    const text = `${type} became ${now.status} again at ${now.lastTransitionTime}, while nothing could be watched`;
    return {
      level: 'Error',
      source: 'MonitorWatch',
      locator: locatorOf(after.metadata.name),
      message: messageFor(MISSED_CHANGE, text),
    };
  });
}

export function recordVersion(timeline: Timeline, after?: ClusterVersion): void {
  const [latest, previous] = after?.status?.history ?? [];
  timeline.track(
    'upgrade',
    previous && latest?.state === 'Partial'
      ? {
          level: 'Info',
          source: 'VersionState',
          locator: { type: 'ClusterVersion', keys: { clusterversion: 'cluster' } },
          message: messageFor(UPGRADE, `from ${previous.version} to ${latest.version}`),
        }
      : undefined,
  );
}
