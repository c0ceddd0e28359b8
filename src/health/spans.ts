import { groupBy } from '../system/group-by.ts';

interface Span {
  readonly from: number;
  /** Absent while it lasts. */
  readonly to?: number;
}

/** About a minute, in milliseconds. */
const SHORTEST_SLOT = 2 ** 16;
const LONGEST_SLOT = 2 ** 53;

function widthOf({ from, to = Infinity }: Span): number {
  return Math.min(LONGEST_SLOT, 2 ** Math.ceil(Math.log2(Math.max(to - from, SHORTEST_SLOT))));
}

export function overlaps(a: Span, b: Span): boolean {
  return a.from <= (b.to ?? Infinity) && b.from <= (a.to ?? Infinity);
}

/**
 * Finds the spans around a time without reading the others. Spans of like length are filed by their start, in slots
 * that are at least as long as they are, so each reaches into the next slot at most.
 */
export class Spans<T extends Span> {
  readonly #shelves: [width: number, slots: Map<number, { span: T; rank: number }[]>][];

  constructor(spans: readonly T[]) {
    const ranked = spans.map((span, rank) => ({ span, rank }));
    this.#shelves = [...groupBy(ranked, ({ span }) => widthOf(span))].map(([width, alike]) => [
      width,
      groupBy(alike, ({ span }) => Math.floor(span.from / width)),
    ]);
  }

  /** Those that overlap the period, in the order given. */
  during(period: Span): T[] {
    const near = this.#shelves.flatMap(([width, slots]) => {
      const first = Math.floor(period.from / width) - 1;
      const length = Math.floor((period.to ?? Infinity) / width) - first + 1;
      if (length > slots.size) return [...slots.values()].flat();
      return Array.from({ length }, (_, offset) => slots.get(first + offset) ?? []).flat();
    });
    return near
      .filter(({ span }) => overlaps(span, period))
      .sort((a, b) => a.rank - b.rank)
      .map(({ span }) => span);
  }
}
