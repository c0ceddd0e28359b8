/**
 * Runs a handler for keys, a limited number at once. A key is never handled twice at the same time;
 * adding it many times while it waits or runs leads to one more run.
 */
export class WorkQueue {
  readonly #handle: (key: string) => Promise<void>;
  readonly #concurrency: number;
  readonly #waiting = new Set<string>();
  readonly #running = new Set<string>();
  readonly #again = new Set<string>();
  readonly #timers = new Map<string, { at: number; timer: NodeJS.Timeout }>();
  #state: 'held' | 'open' | 'closed' = 'held';

  /** `handle` must not reject. Keys wait until `open` is called. */
  constructor(concurrency: number, handle: (key: string) => Promise<void>) {
    this.#concurrency = concurrency;
    this.#handle = handle;
  }

  /** How many keys are waiting for their turn. */
  get depth(): number {
    return this.#waiting.size + this.#again.size;
  }

  readonly add = (key: string): void => {
    (this.#running.has(key) ? this.#again : this.#waiting).add(key);
    // Deferred, so that a burst of changes is handled once.
    queueMicrotask(() => this.#fill());
  };

  /** Adds the key after a delay. Of several delays the earliest holds, and a run of the key clears it. */
  addAfter(key: string, ms: number): void {
    const at = Date.now() + ms;
    if (this.#state === 'closed' || (this.#timers.get(key)?.at ?? Infinity) <= at) return;
    this.#clearTimer(key);
    this.#timers.set(key, { at, timer: setTimeout(this.add, Math.min(ms, 2 ** 31 - 1), key) });
  }

  open(): void {
    if (this.#state === 'held') this.#state = 'open';
    this.#fill();
  }

  close(): void {
    this.#state = 'closed';
    for (const key of this.#timers.keys()) this.#clearTimer(key);
  }

  #clearTimer(key: string): void {
    clearTimeout(this.#timers.get(key)?.timer);
    this.#timers.delete(key);
  }

  #fill(): void {
    while (this.#state === 'open' && this.#running.size < this.#concurrency) {
      const [key] = this.#waiting;
      if (key === undefined) return;
      this.#waiting.delete(key);
      this.#running.add(key);
      this.#clearTimer(key);
      void this.#handle(key).finally(() => {
        this.#running.delete(key);
        if (this.#again.delete(key)) this.#waiting.add(key);
        this.#fill();
      });
    }
  }
}
