import type { Resource } from '../api/meta.ts';
import { SECOND } from '../system/duration.ts';
import { backoff, pause } from '../system/waiting.ts';
import { unlessStatus } from './api-error.ts';
import { type Client, pathOf, type Scope } from './client.ts';

/** Whether the API server lets a client read what an informer of another client's holds. */
export interface Permit {
  readonly resource: Resource;
  granted: boolean;
  error?: unknown;
}

/** One client's permits. Each is obtained by listing one object as that client, until the server allows it. */
export class Permits {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #onAnswer: () => void;
  readonly #known = new Map<string, Permit>();
  /** The requests take turns, since each one in flight costs both ends a connection. */
  #turn: Promise<void> = Promise.resolve();

  constructor(client: Client, signal: AbortSignal, onAnswer: () => void) {
    this.#client = client;
    this.#signal = signal;
    this.#onAnswer = onAnswer;
  }

  /** Labels play no part in authorization, and selecting by them would make the server read every object. */
  for(resource: Resource, { namespace, fieldSelector }: Scope): Permit {
    const path = pathOf(resource, { namespace });
    const id = `${path} ${fieldSelector}`;
    let permit = this.#known.get(id);
    if (!permit) {
      permit = { resource, granted: false };
      this.#known.set(id, permit);
      void this.#obtain(permit, () => this.#client.text(path, { query: { fieldSelector, limit: 1 } }));
    }
    return permit;
  }

  async #obtain(permit: Permit, list: () => Promise<string>): Promise<void> {
    const ask = async (): Promise<void> => {
      try {
        // The server authorizes a request before it says that it lacks the kind.
        await unlessStatus(404, list());
        permit.granted = true;
      } catch (error) {
        permit.error = error;
      }
    };
    for (let failures = 1; !permit.granted && !this.#signal.aborted; failures++) {
      this.#turn = this.#turn.then(ask);
      await this.#turn;
      this.#onAnswer();
      if (!permit.granted) await pause(backoff(failures, 25, 5 * SECOND), this.#signal);
    }
  }
}
