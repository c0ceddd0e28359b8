// The part of a timeline that is in view.
import { SECOND } from '../../../system/duration.ts';
import { overlaps } from '../../../health/spans.ts';
import type { Span } from '../../picture/picture.ts';

export interface Period {
  readonly from: number;
  readonly to: number;
}

const SHORTEST = SECOND;

/** The nearest period that lies within the whole and is not too short to draw. */
export function fit({ from, to }: Period, whole: Period): Period {
  const length = Math.min(Math.max(to - from, SHORTEST), whole.to - whole.from);
  const start = Math.max(whole.from, Math.min((from + to - length) / 2, whole.to - length));
  return { from: Math.round(start), to: Math.round(start + length) };
}

/** Scales a period about its middle, and moves it by a share of its length. */
export function moved({ from, to }: Period, scale: number, shift: number): Period {
  const [middle, half] = [(from + to) / 2 + (to - from) * shift, ((to - from) * scale) / 2];
  return { from: middle - half, to: middle + half };
}

/** Where a span lies in the period, in percent. */
export function placed(
  { from, to = Infinity }: Pick<Span, 'from' | 'to'>,
  period: Period,
): { left: string; width: string } {
  const share = (at: number): number =>
    Math.max(0, Math.min(100, ((at - period.from) / (period.to - period.from)) * 100));
  return { left: `${share(from).toFixed(2)}%`, width: `${(share(to) - share(from)).toFixed(2)}%` };
}

/** The spans that can be told apart in the period. Thousands on one spot would cost time and show nothing more. */
export function distinguishable(spans: readonly Span[], period: Period): Span[] {
  const spot = (at: number): number => Math.round(((at - period.from) / (period.to - period.from)) * 500);
  const visible = spans.filter((span) => overlaps(span, period));
  return [
    ...new Map(visible.map((span) => [`${span.kind} ${spot(span.from)} ${spot(span.to ?? period.to)}`, span])).values(),
  ];
}
