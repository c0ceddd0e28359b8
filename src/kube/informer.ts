import { type KubeObject, keyOf, type Resource } from '../api/meta.ts';
import { SECOND } from '../system/duration.ts';
import { backoff, pause } from '../system/waiting.ts';
import { isStatus } from './api-error.ts';
import type { Client, Scope } from './client.ts';
import { Store } from './store.ts';

/** A watch that the server ends sooner than this is retried with a delay, so that it cannot spin. */
const HEALTHY_WATCH = SECOND;

/** Keeps a store equal to the API server's objects of one kind: list, then watch from that version. */
export class Informer<T extends KubeObject> extends Store<T> {
  readonly resource: Resource<T>;
  readonly scope: Scope;
  /** Whether a whole list has been read. */
  synced = false;
  /** Why the store may be stale: set while the last list or watch has failed. */
  error: unknown;
  readonly #client: Client;

  constructor(client: Client, resource: Resource<T>, scope: Scope = {}) {
    super();
    this.#client = client;
    this.resource = resource;
    this.scope = scope;
  }

  /** Runs until the signal aborts. `onState` hears of each change of `synced` or `error`. */
  async run(signal: AbortSignal, onState: () => void = () => undefined): Promise<void> {
    let version: string | undefined;
    let failures = 0;
    while (!signal.aborted) {
      const started = Date.now();
      try {
        if (version === undefined) {
          version = await this.#relist(signal);
          onState();
        }
        for await (const { type, object } of this.#client.watch(this.resource, this.scope, version, signal)) {
          version = object.metadata.resourceVersion;
          if (type === 'DELETED') this.remove(keyOf(object.metadata));
          else if (type !== 'BOOKMARK') this.put(object);
        }
      } catch (error) {
        // Only a list proves that the store is current again, so every failure leads to one.
        version = undefined;
        if (!signal.aborted && !isStatus(error, 410)) {
          this.error = error;
          onState();
        }
      }
      failures = Date.now() - started < HEALTHY_WATCH ? failures + 1 : 0;
      if (failures > 0) await pause(backoff(failures, 25, 2 * SECOND), signal);
    }
  }

  async #relist(signal: AbortSignal): Promise<string> {
    const { items, resourceVersion } = await this.#client.list(this.resource, this.scope, signal);
    this.synced = true;
    this.error = undefined;
    this.replace(items);
    return resourceVersion;
  }
}
