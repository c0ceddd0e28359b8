import type { KubeObject, Resource } from '../api/meta.ts';
import type { Client, Scope } from './client.ts';
import { Informer } from './informer.ts';
import { type Permit, Permits } from './permits.ts';

/** What a cache has in common with those that are made `through` it. */
class Shared {
  readonly informers = new Map<string, unknown>();
  readonly permits = new Map<Client, Permits>();
  readonly listeners = new Set<() => void>();
  readonly owner: Client;

  constructor(owner: Client) {
    this.owner = owner;
  }

  readonly notify = (): void => this.listeners.forEach((listener) => listener());
}

function idOf({ apiVersion, plural }: Resource, { namespace, labelSelector, fieldSelector }: Scope): string {
  return JSON.stringify([apiVersion, plural, namespace, labelSelector, fieldSelector]);
}

/** Shares one running informer for each kind and scope, until the signal aborts. */
export class Cache {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #shared: Shared;
  readonly #needed = new Set<Permit>();

  constructor(client: Client, signal: AbortSignal, shared = new Shared(client)) {
    this.#client = client;
    this.#signal = signal;
    this.#shared = shared;
  }

  /** The same informers for another reader, which must not act on them while any is `withheld`. */
  through(client: Client): Cache {
    return new Cache(client, this.#signal, this.#shared);
  }

  informer<T extends KubeObject>(resource: Resource<T>, scope: Scope = {}): Informer<T> {
    const { owner, informers, notify } = this.#shared;
    if (this.#client !== owner) this.#needed.add(this.#permits().for(resource, scope));
    let informer = this.running(resource, scope);
    if (!informer) {
      informer = new Informer(owner, resource, scope);
      informers.set(idOf(resource, scope), informer);
      void informer.run(this.#signal, notify);
    }
    return informer;
  }

  /** An informer for a single object. */
  one<T extends KubeObject>(
    resource: Resource<T>,
    { name, namespace }: { name: string; namespace?: string },
  ): Informer<T> {
    return this.informer(resource, { namespace, fieldSelector: `metadata.name=${name}` });
  }

  /** The informer, if somebody has asked for it. */
  running<T extends KubeObject>(resource: Resource<T>, scope: Scope = {}): Informer<T> | undefined {
    return this.#shared.informers.get(idOf(resource, scope)) as Informer<T> | undefined;
  }

  /** What this reader has asked for, and the API server has not let it list. */
  withheld(): Permit[] {
    return [...this.#needed].filter(({ granted }) => !granted);
  }

  /** The listener hears whenever an informer has listed or has failed, and of each answer about a permit. */
  onState(listener: () => void): void {
    this.#shared.listeners.add(listener);
  }

  #permits(): Permits {
    const { permits, notify } = this.#shared;
    const own = permits.get(this.#client) ?? new Permits(this.#client, this.#signal, notify);
    permits.set(this.#client, own);
    return own;
  }
}
