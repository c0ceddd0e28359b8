import type { KubeObject, Resource } from '../api/meta.ts';
import type { Client, Scope } from './client.ts';
import { Informer } from './informer.ts';

/** Shares one running informer for each kind and scope, until the signal aborts. */
export class Cache {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #informers = new Map<string, unknown>();
  readonly #listeners = new Set<() => void>();

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
  }

  informer<T extends KubeObject>(resource: Resource<T>, scope: Scope = {}): Informer<T> {
    const id = JSON.stringify([
      resource.apiVersion,
      resource.plural,
      scope.namespace,
      scope.labelSelector,
      scope.fieldSelector,
    ]);
    let informer = this.#informers.get(id) as Informer<T> | undefined;
    if (!informer) {
      informer = new Informer(this.#client, resource, scope);
      this.#informers.set(id, informer);
      void informer.run(this.#signal, () => this.#listeners.forEach((listener) => listener()));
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

  /** The listener hears whenever an informer has listed or has failed. */
  onState(listener: () => void): void {
    this.#listeners.add(listener);
  }
}
