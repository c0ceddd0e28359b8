import { setTimeout as timer } from 'node:timers/promises';

/** Waits for `ms`, or less if the signal aborts. It never throws, so a loop checks the signal itself. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await timer(ms, undefined, { signal }).catch(() => undefined);
}

/** Resolves once the signal has aborted. */
export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

/** The delay before retry number `failures` (from 1): doubling from `first` up to `most`. */
export function backoff(failures: number, first: number, most: number): number {
  return Math.min(most, first * 2 ** (failures - 1));
}

/** Runs `work` with a signal that aborts with the parent, after `ms` if given, and when the work is over. */
export async function scoped<T>(
  parent: AbortSignal,
  ms: number | undefined,
  work: (signal: AbortSignal, end: (reason?: unknown) => void) => Promise<T>,
): Promise<T> {
  const scope = new AbortController();
  const follow = (): void => scope.abort(parent.reason);
  if (parent.aborted) follow();
  parent.addEventListener('abort', follow);
  const deadline = ms === undefined ? undefined : setTimeout(() => scope.abort(new Error('timed out')), ms);
  try {
    return await work(scope.signal, (reason) => scope.abort(reason));
  } finally {
    clearTimeout(deadline);
    parent.removeEventListener('abort', follow);
    scope.abort();
  }
}

/** Lets a loop sleep until something changes. A ring while nobody waits is kept for the next wait. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  /** Returns at the next ring, after `ms`, or when the signal aborts. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    if (!this.#rung) {
      await scoped(signal, ms, (scope, end) => {
        this.#wake = end;
        return aborted(scope);
      });
    }
    this.#rung = false;
  }
}
