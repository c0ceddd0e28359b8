import type { Interval } from './interval.ts';

/** An interval without its times. */
export type Happening = Omit<Interval, 'from' | 'to'>;

/** Far more than a day of upgrades on 1,000 nodes leaves. */
export const MAX_INTERVALS = 200_000;

export function messageFor(
  reason: string,
  humanMessage: string,
  annotations: Readonly<Record<string, string>> = {},
): Interval['message'] {
  return { reason, humanMessage, annotations: reason ? { ...annotations, reason } : annotations };
}

/** A growing list of intervals. A span joins it when it opens, and is replaced when it closes. */
export class Timeline {
  /** How many of the oldest intervals were dropped to stay within the limit. */
  forgotten = 0;
  readonly #ended: Interval[] = [];
  readonly #open = new Map<string, Interval>();
  readonly #onChange: (interval: Interval) => void;

  constructor(onChange: (interval: Interval) => void) {
    this.#onChange = onChange;
  }

  /** In order of their start. */
  get intervals(): Interval[] {
    return [...this.#ended, ...this.#open.values()].sort((a, b) => a.from - b.from);
  }

  instant(happening: Happening): void {
    const now = Date.now();
    this.#add({ ...happening, from: now, to: now });
  }

  /** Keeps one span open under `key` for as long as a happening is given. The span keeps its first description. */
  track(key: string, happening: Happening | undefined, now = Date.now()): void {
    const open = this.#open.get(key);
    if (happening && !open) {
      const opened = { ...happening, from: now };
      this.#open.set(key, opened);
      this.#onChange(opened);
    } else if (open && !happening) {
      this.#open.delete(key);
      // A span of no length would read as an instant.
      this.#add({ ...open, to: Math.max(now, open.from + 1) });
    }
  }

  #add(interval: Interval): void {
    if (this.#ended.length >= MAX_INTERVALS) this.forgotten += this.#ended.splice(0, MAX_INTERVALS / 10).length;
    this.#ended.push(interval);
    this.#onChange(interval);
  }
}
