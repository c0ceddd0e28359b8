import { groupBy } from '../system/group-by.ts';

interface Span {
  readonly from: number;
  readonly to: number;
}

/** About a minute, in milliseconds. */
const SHORTEST_SLOT = 2 ** 16;

/**
 * Finds the spans around a time without reading the others. Spans of like length are filed by their start, in slots
 * that are at least as long as they are, so each reaches into the next slot at most.
 */
export class Spans<T extends Span> {
  readonly #shelves: [width: number, slots: Map<number, { span: T; rank: number }[]>][];

  constructor(spans: readonly T[]) {
    const ranked = spans.map((span, rank) => ({ span, rank }));
    const widthOf = ({ from, to }: Span): number => 2 ** Math.ceil(Math.log2(Math.max(to - from, SHORTEST_SLOT)));
    this.#shelves = [...groupBy(ranked, ({ span }) => widthOf(span))].map(([width, alike]) => [
      width,
      groupBy(alike, ({ span }) => Math.floor(span.from / width)),
    ]);
  }

  /** The first, in the order given, that touches this period and passes the test. Its cost grows with the period. */
  find({ from, to }: Span, passes: (span: T) => boolean = () => true): T | undefined {
    let best: { span: T; rank: number } | undefined;
    for (const [width, slots] of this.#shelves) {
      for (let slot = Math.floor(from / width) - 1; slot * width <= to; slot++) {
        const found = slots.get(slot)?.find(({ span }) => span.from <= to && from <= span.to && passes(span));
        if (found && found.rank < (best?.rank ?? Infinity)) best = found;
      }
    }
    return best?.span;
  }
}
