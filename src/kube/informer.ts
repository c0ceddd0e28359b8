import { type KubeObject, keyOf, type Resource } from '../api/meta.ts';
import { SECOND } from '../system/duration.ts';
import { backoff, pause } from '../system/waiting.ts';
import { isStatus } from './api-error.ts';
import type { Client, Scope, WatchEvent } from './client.ts';
import { Store } from './store.ts';

/** A watch that the server ends sooner than this is retried with a delay, so that it cannot spin. */
const HEALTHY_WATCH = SECOND;

/** Within one kind, the API server's resource versions are integers that grow with each write. */
const versionOf = (object: KubeObject | undefined): number => Number(object?.metadata.resourceVersion ?? 0);

/** Keeps a store equal to the API server's objects of one kind: list, then watch from that version. */
export class Informer<T extends KubeObject> extends Store<T> {
  readonly resource: Resource<T>;
  readonly scope: Scope;
  /** Whether a whole list has been read. */
  synced = false;
  /** Why the store may be stale: set while the last list or watch has failed. */
  error: unknown;
  readonly #client: Client;
  #version = '';
  /** Writes assumed while a list is under way, which that list may be too old to hold. */
  #assumed: T[] | undefined;

  constructor(client: Client, resource: Resource<T>, scope: Scope = {}) {
    super();
    this.#client = client;
    this.resource = resource;
    this.scope = scope;
  }

  /** Takes in the answer to our own write ahead of its watch event, so that the next pass does not act twice. */
  assume(written: T): T {
    this.#assumed?.push(written);
    const known = Math.max(Number(this.#version), versionOf(this.get(keyOf(written.metadata))));
    if (versionOf(written) > known) this.put(written);
    return written;
  }

  /** Drops an object that no reader needs any more. Its next change, or the next list, brings it back. */
  readonly forget = ({ metadata }: T): void => this.remove(keyOf(metadata));

  /** Saves the first list, where the scope holds nothing but this object. */
  startFrom(only: T): void {
    this.#version = only.metadata.resourceVersion ?? '';
    this.synced = true;
    this.put(only);
  }

  /** Runs until the signal aborts. `onState` hears of each change of `synced` or `error`. */
  async run(signal: AbortSignal, onState: () => void = () => undefined): Promise<void> {
    let current = this.synced;
    let failures = 0;
    while (!signal.aborted) {
      const started = Date.now();
      try {
        if (!current) {
          await this.#relist(signal);
          current = true;
          onState();
        }
        for await (const event of this.#client.watch(this.resource, this.scope, this.#version, signal))
          this.#take(event);
      } catch (error) {
        // Only a list proves that the store is current again, so every failure leads to one.
        current = false;
        if (!signal.aborted && !isStatus(error, 410)) {
          this.error = error;
          onState();
        }
      }
      failures = Date.now() - started < HEALTHY_WATCH ? failures + 1 : 0;
      if (failures > 0) await pause(backoff(failures, 25, 2 * SECOND), signal);
    }
  }

  #take({ type, object }: WatchEvent<T>): void {
    this.#version = object.metadata.resourceVersion ?? this.#version;
    const key = keyOf(object.metadata);
    if (type === 'BOOKMARK' || versionOf(this.get(key)) > versionOf(object)) return;
    if (type === 'DELETED') this.remove(key);
    else this.put(object);
  }

  async #relist(signal: AbortSignal): Promise<void> {
    const assumed: T[] = [];
    this.#assumed = assumed;
    const { items, resourceVersion } = await this.#client.list(this.resource, this.scope, signal);
    this.#assumed = undefined;
    this.#version = resourceVersion;
    this.synced = true;
    this.error = undefined;
    this.replace([...items, ...assumed.filter((object) => versionOf(object) > Number(resourceVersion))]);
  }
}
