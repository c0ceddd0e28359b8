// The facts that health rules read from intervals.
import type { NodeSpell, Outage, Sourced } from '../../health/snapshot.ts';
import { SECOND } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import { ALARMS, GOOD_STATUS, type Interval, NEVER_COMPLETED } from './interval.ts';

export interface Sighting {
  readonly interval: Interval;
  readonly origin: Sourced;
  /** Its input lists every change of the condition. */
  readonly whole: boolean;
}

const EXCEPTION = /(?:^| )\(exception: .*/s;

function isAlarm({ locator, message: { annotations } }: Interval): boolean {
  const { condition, status } = annotations;
  return locator.type === 'ClusterOperator' && ALARMS.some((type) => type === condition) && Boolean(status);
}

function isInstant({ from, to }: Interval): boolean {
  return from === to;
}

/** What has been seen of one outage so far. */
interface Draft {
  readonly first: Sighting;
  span?: Sighting;
  recovered?: number;
  /** The change that began it is in a whole list, so its recovery would be too. */
  traced: boolean;
  excepted: boolean;
  fatal: boolean;
}

function endOf({ span, recovered }: Draft): number {
  return recovered ?? span?.interval.to ?? Infinity;
}

/** Files give whole seconds, so two records of one start may differ by nearly one. */
function belongsTo(draft: Draft, { from }: Interval): boolean {
  return from < endOf(draft) || from - draft.first.interval.from < SECOND;
}

function outageOf({ first, span, recovered, traced, excepted, fatal }: Draft): Outage {
  const { interval, origin } = span ?? first;
  const { annotations, humanMessage } = interval.message;
  // The end of a run closes a span too, and that is no recovery.
  const end = recovered === undefined && traced ? undefined : (span?.interval.to ?? recovered);
  return {
    ...origin,
    operator: interval.locator.keys.clusteroperator ?? '',
    condition: `${annotations.condition}=${annotations.status}`,
    message: humanMessage.replace(EXCEPTION, ''),
    start: interval.from,
    lasted: end === undefined ? undefined : end - interval.from,
    excepted: excepted && !fatal,
  };
}

/** One outage shows as a change to the bad value, a span and a change back, or as any of those, in any of the inputs. */
function outagesOfCondition(sightings: readonly Sighting[]): Outage[] {
  const drafts: Draft[] = [];
  for (const sighting of sightings) {
    const { interval, origin, whole } = sighting;
    const { condition = '', status } = interval.message.annotations;
    let draft = drafts.at(-1);
    if (status === GOOD_STATUS[condition]) {
      if (draft) draft.recovered ??= interval.from;
      continue;
    }
    if (!draft || !belongsTo(draft, interval)) {
      draft = { first: sighting, traced: false, excepted: false, fatal: false };
      drafts.push(draft);
    }
    if (isInstant(interval) && interval.source !== 'OperatorState') {
      draft.traced ||= whole;
      // It may have gone bad again within the second in which it recovered.
      draft.recovered = undefined;
    } else if ((interval.to ?? Infinity) >= (draft.span?.interval.to ?? 0)) draft.span = sighting;
    // Only the lines of a test say whether it has an exception.
    if (EXCEPTION.test(interval.message.humanMessage)) draft.excepted = true;
    else draft.fatal ||= origin.quote !== undefined;
  }
  return drafts.map(outageOf);
}

/** The sightings are in order of their start. */
export function outagesOf(sightings: readonly Sighting[]): Outage[] {
  const byCondition = groupBy(
    sightings.filter(({ interval }) => isAlarm(interval)),
    ({ interval: { locator, message } }) => `${locator.keys.clusteroperator} ${message.annotations.condition}`,
  );
  return [...byCondition.values()].flatMap(outagesOfCondition);
}

/** Of a span in which a node was being updated, cordoned or not ready. */
export function nodeStateOf(interval: Interval): NodeSpell['state'] | undefined {
  const { reason, annotations } = interval.message;
  // In a file, a span of under a second looks like an instant.
  const isSpan = !isInstant(interval) || interval.source === 'NodeState';
  if (interval.locator.type !== 'Node' || !isSpan) return undefined;
  if (reason === 'NodeUpdate') return (annotations.phase ?? annotations.state) === 'Reboot' ? 'reboot' : 'update';
  if (reason === 'Cordoned') return 'cordoned';
  return reason === 'NotReady' ? 'down' : undefined;
}

export function nodeSpellsOf(sightings: readonly Sighting[]): NodeSpell[] {
  return sightings.flatMap(({ interval, origin }) => {
    const state = nodeStateOf(interval);
    if (!state) return [];
    const { locator, message, from, to } = interval;
    const roles = message.annotations.roles ?? message.annotations.role;
    return {
      ...origin,
      node: locator.keys.node ?? '',
      master: roles ? /master|control-plane/.test(roles) : undefined,
      state,
      phase: message.annotations.phase ?? message.annotations.state,
      from,
      to: to ?? sightings.at(-1)?.interval.from ?? from,
      finished: to !== undefined && !message.humanMessage.includes(NEVER_COMPLETED),
    };
  });
}
