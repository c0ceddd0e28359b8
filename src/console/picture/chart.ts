// Sorts what a recorder has seen, or what an input holds, into the lanes of the timeline.
import { GOOD_STATUS, type Interval } from '../../evidence/ci/interval.ts';
import type { Conditioned, NodeSpell, Snapshot } from '../../health/snapshot.ts';
import { excerpt } from '../../health/wording.ts';
import { NOT_WATCHED } from '../../monitor/recorder.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Chart, Lane, Span, SpanKind } from './picture.ts';

/** An update of 1,000 nodes leaves about a third of this. */
const MOST_SPANS = 20_000;
const GROUPS: readonly Lane['group'][] = ['Cluster', 'Operators', 'Nodes', 'Machines'];

/** By a condition's type, an update's phase or an interval's reason. */
const KINDS = new Map<string, SpanKind>([
  ['Available', 'unavailable'],
  ['Degraded', 'degraded'],
  ['Progressing', 'progressing'],
  ['Reboot', 'reboot'],
  ['Rebooted', 'reboot'],
  ['NotReady', 'not-ready'],
  ['Upgrade', 'update'],
  ['Update', 'update'],
  ['Drain', 'update'],
  ['OperatingSystemUpdate', 'update'],
  ['Cordoned', 'update'],
  [NOT_WATCHED, 'unwatched'],
]);
const SPELLS: Readonly<Record<NodeSpell['state'], string>> = {
  update: 'Update',
  reboot: 'Reboot',
  cordoned: 'Cordoned',
  down: 'NotReady',
};

interface Drawn extends Omit<Lane, 'spans'> {
  readonly span: Span;
}

function drawn(group: Lane['group'], name: string, { from, to, title, message }: Omit<Span, 'kind'>): Drawn {
  const kind = KINDS.get(title.split('=', 1)[0] ?? '') ?? 'other';
  return { group, name, span: { kind, from, to, title: excerpt(title), message: excerpt(message, 300) } };
}

/** Lanes are in the order in which something first happened in them. Past the limit, the oldest spans go. */
function chartOf(all: readonly Drawn[], period: Pick<Chart, 'from' | 'to'>): Chart {
  const kept = all
    .toSorted((a, b) => a.span.from - b.span.from)
    .slice(-MOST_SPANS)
    .sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group));
  const lanes = [...groupBy(kept, ({ group, name }) => `${group} ${name}`).values()].map((members) => ({
    group: members[0].group,
    name: members[0].name,
    spans: members.map(({ span }) => span),
  }));
  return { ...period, lanes, leftOut: all.length - kept.length };
}

function drawInterval({ locator, message: { reason, humanMessage, annotations }, from, to }: Interval): Drawn {
  const { clusteroperator, clusterversion, node, machine, watch } = locator.keys;
  const { condition, status, phase } = annotations;
  const span = {
    from,
    to,
    title: condition ? `${condition}=${status}` : (phase ?? reason),
    message: humanMessage || reason,
  };
  if (clusteroperator) return drawn('Operators', clusteroperator, span);
  if (node) return drawn('Nodes', node, span);
  if (machine) return drawn('Machines', machine, span);
  return drawn('Cluster', clusterversion ? 'version' : `watch of ${watch}`, span);
}

/** Hiding secrets in a message takes time, and a live chart is made again at every change. */
const alreadyDrawn = new WeakMap<Interval, Drawn>();

export function recordedChart(intervals: readonly Interval[], since: number): Chart {
  // Other instants only mark where a span starts or ends.
  const spans = intervals.filter(({ from, to, message }) => from !== to || KINDS.get(message.reason) === 'reboot');
  const all = spans.map((interval) => {
    const known = alreadyDrawn.get(interval) ?? drawInterval(interval);
    alreadyDrawn.set(interval, known);
    return known;
  });
  return chartOf(all, { from: since });
}

function monitored({ outages, nodeSpells }: Snapshot): Drawn[] {
  return [
    ...outages.map(({ operator, condition: title, message, start: from, lasted }) =>
      drawn('Operators', operator, { from, to: lasted === undefined ? undefined : from + lasted, title, message }),
    ),
    ...nodeSpells.map(({ node, state, phase, from, to, finished }) =>
      drawn('Nodes', node, { from, to, title: phase ?? SPELLS[state], message: finished ? '' : 'It did not finish' }),
    ),
  ];
}

/** Each condition that has its bad value, from its last transition on. */
function lasting({ operators, nodes }: Snapshot): Drawn[] {
  function span(group: Lane['group'], { name, conditions }: Conditioned, type: string, good: string): Drawn[] {
    const { status = good, reason, message = reason ?? '', since } = conditions[type] ?? {};
    if (status === good || !since || !('at' in since)) return [];
    return [
      drawn(group, name, { from: since.at, title: type === 'Ready' ? 'NotReady' : `${type}=${status}`, message }),
    ];
  }
  return [
    ...operators.flatMap((one) =>
      Object.entries(GOOD_STATUS).flatMap(([type, good]) => span('Operators', one, type, good)),
    ),
    ...nodes.flatMap((node) => span('Nodes', node, 'Ready', 'True')),
  ];
}

/** Where an input holds no intervals, its conditions still tell since when each has been bad. */
export function capturedChart(snapshot: Snapshot): Chart {
  const intervals = monitored(snapshot);
  const all = intervals.length > 0 ? intervals : lasting(snapshot);
  const captured = intervals.length > 0 ? 0 : (snapshot.capturedAt ?? 0);
  const last = all.reduce((time, { span: { from, to = from } }) => Math.max(time, to), captured);
  const first = all.reduce((time, { span }) => Math.min(time, span.from), last);
  // Without a margin, what began last would have no width.
  const margin = Math.round((last - first) / 25);
  return chartOf(all, { from: first - margin, to: last + margin });
}
