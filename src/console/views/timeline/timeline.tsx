import { type KeyboardEvent, type ReactNode, useEffect, useState } from 'react';
import { overlaps, Spans } from '../../../health/spans.ts';
import { list } from '../../../health/wording.ts';
import { formatDuration, MINUTE, SECOND } from '../../../system/duration.ts';
import type { Chart, Lane, Scene, Span, SpanKind } from '../../picture/picture.ts';
import { Nothing, Panel, Section, Time, timeText } from '../parts.tsx';
import * as pf from '../patternfly.ts';
import { type Params, useHref, usePlace } from '../place.ts';
import { Table, useFilter } from '../table.tsx';
import { Lanes } from './lanes.tsx';
import { fit, moved, type Period } from './period.ts';

const LEGEND: Readonly<Record<SpanKind, string>> = {
  unavailable: 'Unavailable',
  degraded: 'Degraded',
  progressing: 'Progressing',
  reboot: 'Reboot',
  'not-ready': 'Not Ready',
  update: 'Update',
  unwatched: 'Not watched',
  other: 'Other',
};

const MOVES = [
  { title: 'Zoom in', keys: ['+', '='], scale: 0.5, shift: 0 },
  { title: 'Zoom out', keys: ['-'], scale: 2, shift: 0 },
  { title: 'Earlier', keys: ['ArrowLeft'], scale: 1, shift: -0.25 },
  { title: 'Later', keys: ['ArrowRight'], scale: 1, shift: 0.25 },
  { title: 'Show all', keys: ['0'], scale: 1e9, shift: 0 },
];

type Entry = Span & { readonly lane: string; readonly index: number };

function entriesOf(lanes: readonly Lane[]): Entry[] {
  return lanes.flatMap(({ name, spans }) => spans.map((span, index) => ({ ...span, lane: name, index })));
}

function paramsOf({ from, to }: Period): Params {
  return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
}

/** The chart's whole period, which grows for as long as it is being recorded. */
function useWhole({ from, to }: Chart): Period {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = to === undefined ? setInterval(() => setNow(Date.now()), SECOND) : undefined;
    return () => clearInterval(timer);
  }, [to]);
  return { from, to: to === undefined ? Math.max(now + SECOND, from + MINUTE) : Math.max(to, from + SECOND) };
}

function Entries({ entries, reboots, whole }: { entries: Entry[]; reboots: Entry[]; whole: Period }): ReactNode {
  const [place, href] = [usePlace(), useHref()];
  const rebooting = new Spans(reboots);
  const around = ({ from, to = whole.to }: Span): Params =>
    paramsOf(fit(moved({ from, to: Math.max(to, from + 10 * SECOND) }, 3, 0), whole));
  const columns = {
    Object: ({ lane }: Entry): ReactNode => lane,
    State: ({ kind, title }: Entry): ReactNode => (
      <span className="key">
        <i className={kind} /> {title}
      </span>
    ),
    From: (entry: Entry): ReactNode =>
      place ? (
        <a href={href('timeline', around(entry))}>
          <Time at={entry.from} />
        </a>
      ) : (
        <Time at={entry.from} />
      ),
    Lasted: ({ from, to }: Entry): ReactNode => (to === undefined ? 'Ongoing' : formatDuration(to - from)),
    'During reboot of': (entry: Entry): ReactNode =>
      isBlip(entry) ? list([...new Set(rebooting.during(entry).map(({ lane }) => lane))]) : '',
    Message: ({ message }: Entry): ReactNode => message,
  };
  return (
    <Table
      label="Intervals"
      className="wordy"
      rows={entries}
      columns={columns}
      keyOf={(one) => `${one.lane} ${one.index} ${one.kind}`}
    />
  );
}

function isBlip({ kind }: Span): boolean {
  return kind === 'unavailable' || kind === 'degraded';
}

function Zoomable({ chart }: { chart: Chart }): ReactNode {
  const place = usePlace();
  const whole = useWhole(chart);
  const [matches, field] = useFilter('Filter by name');
  const asked = (end: keyof Period): number => Date.parse(place?.params.get(end) ?? '') || whole[end];
  const period = fit({ from: asked('from'), to: asked('to') }, whole);
  const lanes = chart.lanes.filter(({ name, spans }) => matches(name) && spans.some((span) => overlaps(span, period)));
  const reboots = entriesOf(chart.lanes).filter(({ kind }) => kind === 'reboot');
  const entries = entriesOf(lanes)
    .filter((entry) => overlaps(entry, period))
    .sort((a, b) => Number(isBlip(b)) - Number(isBlip(a)) || a.from - b.from);

  function show(wanted: Period): void {
    const isAll = wanted.to - wanted.from >= whole.to - whole.from;
    place?.change(isAll ? { from: undefined, to: undefined } : paramsOf(fit(wanted, whole)));
  }

  function onKey(event: KeyboardEvent): void {
    const move = MOVES.find(({ keys }) => keys.includes(event.key));
    if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    show(moved(period, move.scale, move.shift));
  }

  return (
    <Section title="Timeline" tools={field}>
      <Panel>
        <div className="bar">
          <p className="period">
            {timeText(period.from)} to {timeText(period.to)}
          </p>
          <div className="buttons">
            {place &&
              MOVES.map(({ title, scale, shift }) => (
                <pf.Button key={title} variant="control" size="sm" onClick={() => show(moved(period, scale, shift))}>
                  {title}
                </pf.Button>
              ))}
          </div>
        </div>
        <div role="group" aria-label="Chart of the intervals listed below" tabIndex={place && 0} onKeyDown={onKey}>
          <Lanes lanes={lanes} reboots={reboots} period={period} onSelect={show} />
        </div>
        <ul className="legend">
          {Object.entries(LEGEND)
            .filter(([kind]) => entries.some((entry) => entry.kind === kind))
            .map(([kind, title]) => (
              <li key={kind} className="key">
                <i className={kind} /> {title}
              </li>
            ))}
        </ul>
        {place && (
          <small>Drag across the chart to zoom. With the chart in focus, use + and −, the arrow keys, and 0.</small>
        )}
        {chart.leftOut > 0 && <small>{chart.leftOut} more intervals are past the limit, and are left out.</small>}
      </Panel>
      <Panel>
        <Entries entries={entries} reboots={reboots} whole={whole} />
      </Panel>
    </Section>
  );
}

export function Timeline({ timeline }: Scene): ReactNode {
  if (!timeline) return <pf.Spinner aria-label="Loading the timeline" />;
  if (timeline.lanes.length > 0) return <Zoomable chart={timeline} />;
  return (
    <Section title="Timeline">
      {timeline.to === undefined ? (
        <Nothing title="Nothing has happened yet">
          Operators, nodes and machines have been recorded since <Time at={timeline.from} />.
        </Nothing>
      ) : (
        <Nothing title="The input has no intervals">
          Record some with: <code>slipway monitor --intervals FILE</code>
        </Nothing>
      )}
    </Section>
  );
}
