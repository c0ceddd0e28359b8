import type { Manifest } from '../api/meta.ts';
import { MACHINE_NAMESPACE } from '../api/names.ts';
import type { EtcdMemberFact, Snapshot } from '../health/snapshot.ts';
import { FactStore } from './fact-store.ts';
import { readObject } from './objects/read-object.ts';
import type { EvidenceSink } from './sink.ts';
import { readText } from './text/read-text.ts';

function isTyped(object: unknown): object is Manifest {
  const { apiVersion, kind } = (object ?? {}) as Partial<Manifest>;
  return typeof apiVersion === 'string' && typeof kind === 'string';
}

/** Turns what readers find into a snapshot. Callers that hold only cached objects use `snapshotOf`. */
export class SnapshotBuilder implements EvidenceSink {
  readonly #store = new FactStore();
  readonly ci = this.#store.ci;

  object(object: unknown, source: string): void {
    if (isTyped(object)) readObject(object, object, source)(this.#store);
  }

  text(text: string, file: string): void {
    readText(text, file, this.#store);
  }

  listed(kind: string, namespace?: string): void {
    // The rules reason from absence only for cluster-scoped kinds and those of the Machine API.
    if (namespace === undefined || namespace === MACHINE_NAMESPACE) this.#store.listed.add(kind);
  }

  capturedAt(ms: number): void {
    this.#store.set({ capturedAt: Math.max(ms, this.#store.settings.capturedAt ?? 0) });
  }

  unchecked(what: string): void {
    this.#store.unchecked.add(what);
  }

  etcdMember(fact: EtcdMemberFact): void {
    this.#store.add('etcdMembers', fact);
  }

  unreachable(server: string, reason: string): void {
    this.#store.set({ unreachable: { server, reason } });
  }

  get isUnreachable(): boolean {
    return this.#store.settings.unreachable !== undefined;
  }

  build(): Snapshot {
    return this.#store.snapshot();
  }
}
