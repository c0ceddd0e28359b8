import type { KubeObject } from '../api/meta.ts';
import { ClusterOperators, ClusterVersions, Nodes } from '../api/resources.ts';
import type { EvidenceKind } from '../evidence/kinds.ts';
import { snapshotOf } from '../evidence/objects/snapshot-of.ts';
import type { Snapshot } from '../health/snapshot.ts';
import { isStatus } from '../kube/api-error.ts';
import type { Cache } from '../kube/cache.ts';
import type { Informer } from '../kube/informer.ts';
import { messageOf } from '../system/errors.ts';

/** Without these nothing can be said about an install. */
const ESSENTIAL = [ClusterVersions.kind, ClusterOperators.kind, Nodes.kind];

/** Watches, read-only, the kinds that a verdict rests on. */
export class ClusterWatch {
  readonly #server: string;
  readonly #informers: Informer<KubeObject>[];

  constructor(server: string, cache: Cache, kinds: readonly EvidenceKind[], onChange: () => void) {
    this.#server = server;
    this.#informers = kinds.map(({ resource, namespace, fieldSelector }) =>
      cache.informer(resource, { namespace, fieldSelector }),
    );
    cache.onState(onChange);
    for (const informer of this.#informers) informer.subscribe(onChange);
  }

  /** The error, if the server will not let these credentials see what is essential. */
  refusal(): unknown {
    return this.#informers.find(({ resource, error }) => ESSENTIAL.includes(resource.kind) && isStatus(error, 401, 403))
      ?.error;
  }

  /** Some kind has been neither listed nor refused yet. */
  get starting(): boolean {
    return this.#informers.some(({ synced, error }) => !synced && error === undefined);
  }

  /** What is known now. While any watch is broken or has not listed, the server counts as unreachable: stale objects prove nothing. */
  snapshot(): Snapshot {
    const isAnswered = ({ synced, error }: Informer<KubeObject>): boolean =>
      error === undefined ? synced : isStatus(error, 403, 404);
    const unanswered = this.#informers.filter((informer) => !isAnswered(informer));
    if (unanswered.length > 0) {
      const reason = messageOf(unanswered.find(({ error }) => error !== undefined)?.error ?? 'it has not answered yet');
      return { ...snapshotOf([]), unreachable: { server: this.#server, reason } };
    }
    const forbidden = this.#informers.filter(({ error }) => isStatus(error, 403));
    return snapshotOf(
      this.#informers
        .filter(({ error }) => error === undefined)
        .map((informer) => [informer.resource, informer.list()]),
      forbidden.map(
        ({ resource, scope }) => `${resource.plural}${scope.namespace ? ` in ${scope.namespace}` : ''}: forbidden`,
      ),
    );
  }
}
