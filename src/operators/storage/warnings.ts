import type { KubeObject } from '../../api/meta.ts';
import type { Environment, Outcome } from '../../kube/controller.ts';
import { recordEvent } from '../../kube/events.ts';
import { MINUTE } from '../../system/duration.ts';

/** The API server drops an Event after an hour, so one that is still true is repeated. */
const REMINDER = 30 * MINUTE;

/** Keeps one Warning Event standing for each key, however often the key is reconciled. */
export class Warnings {
  readonly #environment: Environment;
  readonly #reason: string;
  readonly #standing = new Map<string, { message: string; until: number }>();

  constructor(environment: Environment, reason: string) {
    this.#environment = environment;
    this.#reason = reason;
  }

  /** Gives the time at which to come back and repeat it. */
  raise(key: string, object: KubeObject, message: string): Outcome {
    let last = this.#standing.get(key);
    if (last?.message !== message || last.until <= Date.now()) {
      last = { message, until: Date.now() + REMINDER };
      this.#standing.set(key, last);
      recordEvent(this.#environment, object, { type: 'Warning', reason: this.#reason, message });
    }
    return { after: last.until - Date.now() };
  }

  clear(key: string): void {
    this.#standing.delete(key);
  }
}
