import { scaleUtc } from 'd3-scale';
import { type PointerEvent, type ReactNode, useState } from 'react';
import { DAY, MINUTE, SECOND } from '../../../system/duration.ts';
import { groupBy } from '../../../system/group-by.ts';
import type { Lane, Span } from '../../picture/picture.ts';
import { timeText } from '../parts.tsx';
import { usePage } from '../table.tsx';
import { distinguishable, type Period, placed } from './period.ts';

/** A drag over less than this share of the width was meant as a click. */
const LEAST_DRAG = 0.01;
const TICKS_WHEN_NARROW = 3;

function tickText(tick: Date, step: number): string {
  const text = tick.toISOString();
  if (tick.getTime() % DAY === 0) return text.slice(step > 20 * DAY ? 0 : 5, 10);
  return text.slice(11, step < SECOND ? 21 : step < MINUTE ? 19 : 16);
}

export function Axis({ period }: { period: Period }): ReactNode {
  const ticks = scaleUtc([period.from, period.to], [0, 1]).ticks(7);
  const step = Number(ticks[1]) - Number(ticks[0]);
  return (
    <div className="axis">
      {ticks
        .filter((tick) => tick.getTime() < period.to - (period.to - period.from) / 8)
        .map((tick, index) => (
          <span
            key={tick.getTime()}
            className={index % Math.ceil(ticks.length / TICKS_WHEN_NARROW) ? 'minor' : undefined}
            style={{ left: placed({ from: tick.getTime() }, period).left }}
          >
            {tickText(tick, step)}
          </span>
        ))}
    </div>
  );
}

function Bars({ spans, period }: { spans: readonly Span[]; period: Period }): ReactNode {
  return distinguishable(spans, period).map((span, index) => (
    <i
      key={index}
      className={span.kind}
      style={placed(span, period)}
      title={`${span.title}, from ${timeText(span.from)}\n${span.message}`}
    />
  ));
}

function Group({ lanes, period }: { lanes: readonly Lane[]; period: Period }): ReactNode {
  const [shown, more] = usePage(lanes, 40);
  return (
    <>
      <h3>{lanes[0]?.group}</h3>
      {shown.map(({ name, spans }) => (
        <div key={name} className="lane">
          <span title={name}>{name}</span>
          <div className="track">
            <Bars spans={spans} period={period} />
          </div>
        </div>
      ))}
      {more}
    </>
  );
}

interface LanesProps {
  readonly lanes: readonly Lane[];
  /** Drawn as bands behind every lane. */
  readonly reboots: readonly Span[];
  readonly period: Period;
  readonly onSelect?: (period: Period) => void;
}

export function Lanes({ lanes, reboots, period, onSelect }: LanesProps): ReactNode {
  const [drag, setDrag] = useState<{ start: number; end: number }>();
  const selection = drag && { from: Math.min(drag.start, drag.end), to: Math.max(drag.start, drag.end) };

  function timeAt({ currentTarget, clientX }: PointerEvent): number {
    const { left = 0, width = 1 } = currentTarget.querySelector('.bands')?.getBoundingClientRect() ?? {};
    return period.from + ((clientX - left) / width) * (period.to - period.from);
  }

  function finish(): void {
    if (selection && selection.to - selection.from > (period.to - period.from) * LEAST_DRAG) onSelect?.(selection);
    setDrag(undefined);
  }

  return (
    <div
      className="lanes"
      onPointerDown={(event) => event.button === 0 && setDrag({ start: timeAt(event), end: timeAt(event) })}
      onPointerMove={(event) => drag && setDrag({ ...drag, end: timeAt(event) })}
      onPointerUp={finish}
      onPointerLeave={finish}
      onPointerCancel={() => setDrag(undefined)}
    >
      <div className="bands">
        <Bars spans={reboots} period={period} />
        {selection && <i className="selection" style={placed(selection, period)} />}
      </div>
      <Axis period={period} />
      {[...groupBy(lanes, ({ group }) => group)].map(([group, members]) => (
        <Group key={group} lanes={members} period={period} />
      ))}
    </div>
  );
}
