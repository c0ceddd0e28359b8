// Sorts intervals into the lanes of the timeline.
import { GOOD_STATUS } from '../../evidence/ci/interval.ts';
import type { Situation } from '../../health/situation.ts';
import type { Conditioned } from '../../health/snapshot.ts';
import { excerpt } from '../../health/wording.ts';
import { type Interval, locatorText } from '../../monitor/interval.ts';
import { NOT_WATCHED } from '../../monitor/recorder.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Chart, Lane, Span, SpanKind } from './picture.ts';

/** An update of 1,000 nodes leaves about a third of this. */
const MOST_SPANS = 20_000;
const GROUPS: readonly Lane['group'][] = ['Cluster', 'Operators', 'Nodes', 'Machines', 'Other'];
const CONDITION_KINDS = new Map<string | undefined, SpanKind>([
  ['Available', 'unavailable'],
  ['Degraded', 'degraded'],
  ['Progressing', 'progressing'],
]);

function laneOf({ locator, message, source }: Interval): Omit<Lane, 'spans'> {
  const { clusteroperator, clusterversion, node, machine, pod } = locator.keys;
  if (clusteroperator) return { group: 'Operators', name: clusteroperator };
  if (clusterversion) return { group: 'Cluster', name: 'version' };
  if (message.reason === NOT_WATCHED) return { group: 'Cluster', name: 'API server' };
  if (node && !pod) return { group: 'Nodes', name: node };
  return machine ? { group: 'Machines', name: machine } : { group: 'Other', name: locatorText(locator) || source };
}

function kindOf({ message: { reason, annotations }, locator }: Interval): SpanKind {
  if (reason === NOT_WATCHED) return 'unwatched';
  if (locator.keys.clusteroperator) return CONDITION_KINDS.get(annotations.condition) ?? 'other';
  if (annotations.phase === 'Reboot' || reason === 'Rebooted') return 'reboot';
  if (reason === 'NotReady') return 'not-ready';
  return /^(NodeUpdate|Cordoned|Upgrade)/.test(reason) ? 'update' : 'other';
}

const spans = new WeakMap<Interval, Span>();

/** Hiding secrets in a message takes time, and a live chart is drawn again at every change. */
function spanOf(interval: Interval): Span {
  const known = spans.get(interval);
  if (known) return known;
  const { reason, humanMessage, annotations } = interval.message;
  const { condition, status, phase } = annotations;
  const title = condition && status ? `${condition}=${status}` : (phase ?? reason) || interval.source;
  const message = [condition && reason, humanMessage].filter(Boolean).join(': ');
  const span = {
    kind: kindOf(interval),
    from: interval.from,
    to: interval.to,
    title: excerpt(title),
    message: excerpt(message, 300),
  };
  spans.set(interval, span);
  return span;
}

/** Most instants only mark where a span starts or ends, and a CI run's pods and tests would bury the rest. */
function isWorthDrawing(interval: Interval): boolean {
  const { from, to, level, message } = interval;
  const { condition, status } = message.annotations;
  if (condition && status === GOOD_STATUS[condition]) return false;
  if (from === to) return kindOf(interval) === 'reboot';
  return laneOf(interval).group !== 'Other' || level === 'Error';
}

/** Past the limit, the newest are kept, and those of operators and nodes before any others. */
export function chartOf(intervals: readonly Interval[], period: Pick<Chart, 'from' | 'to'>): Chart {
  const worthy = intervals.filter(isWorthDrawing).map((interval) => ({ interval, ...laneOf(interval) }));
  const kept = worthy
    .toSorted((a, b) => Number(a.group === 'Other') - Number(b.group === 'Other') || b.interval.from - a.interval.from)
    .slice(0, MOST_SPANS)
    .sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || a.interval.from - b.interval.from);
  const lanes = [...groupBy(kept, ({ group, name }) => `${group} ${name}`).values()].map((members) => ({
    group: members[0].group,
    name: excerpt(members[0].name),
    spans: members.map(({ interval }) => spanOf(interval)),
  }));
  return { ...period, lanes, leftOut: worthy.length - kept.length };
}

/** A condition that has its bad value, as a span from its last transition. */
function standing(fact: Conditioned, key: string, type: string, good: string): Interval[] {
  const { status = good, reason = '', message = '', since } = fact.conditions[type] ?? {};
  if (status === good || !since || !('at' in since)) return [];
  const about: Omit<Interval['message'], 'humanMessage'> =
    key === 'node' ? { reason: 'NotReady', annotations: {} } : { reason, annotations: { condition: type, status } };
  const locator = { type: key, keys: { [key]: fact.name } };
  return [
    { level: 'Warning', source: 'Conditions', locator, message: { ...about, humanMessage: message }, from: since.at },
  ];
}

/** The timeline of a capture. Where it holds no intervals, its conditions still tell since when each has been bad. */
export function capturedChart({ snapshot, clock }: Situation): Chart {
  const intervals = [
    ...snapshot.operators.flatMap((operator) =>
      Object.entries(GOOD_STATUS).flatMap(([type, good]) => standing(operator, 'clusteroperator', type, good)),
    ),
    ...snapshot.nodes.flatMap((node) => standing(node, 'node', 'Ready', 'True')),
  ];
  const last = intervals.reduce((time, { from, to = from }) => Math.max(time, to), clock.now);
  const first = intervals.reduce((time, { from }) => Math.min(time, from), last);
  // What began last would otherwise have no width.
  return chartOf(intervals, { from: first, to: last + (last - first) / 50 });
}
