import { randomUUID } from 'node:crypto';
import type { ClusterVersion } from '../../api/config.ts';
import { groupOf } from '../../api/meta.ts';
import { ClusterOperators, ClusterVersions } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import type { Release } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { Applier, idOf } from '../runtime/keep-applied.ts';
import type { Wanted } from '../runtime/operator.ts';
import { versionStatus } from './status.ts';

const VERSION = 'version';

export interface Payload {
  readonly release: Release;
  readonly manifests: readonly Wanted[];
  /** The ClusterOperators that the release waits for. */
  readonly operators: readonly string[];
}

function isUnmanaged(version: ClusterVersion, { resource, object: { metadata } }: Wanted): boolean {
  return (version.spec.overrides ?? []).some(
    ({ group, kind, namespace, name, unmanaged }) =>
      unmanaged &&
      group === groupOf(resource.apiVersion) &&
      kind === resource.kind &&
      name === metadata.name &&
      namespace === (metadata.namespace ?? ''),
  );
}

/** Applies the release, keeps it applied, and says in ClusterVersion how far that has got. */
export function clusterVersionController({ release, manifests, operators: names }: Payload): Controller {
  return {
    name: 'ClusterVersion',
    setup: (context) => {
      const { client, cache, watch, enqueue } = context;
      const versions = watch(cache.one(ClusterVersions, { name: VERSION }));
      const operators = watch(cache.informer(ClusterOperators), () => [VERSION]);
      const applier = new Applier(context, manifests, () => VERSION);
      enqueue(VERSION);

      async function applyAll(entries: readonly Wanted[]): Promise<string[]> {
        const results = await Promise.all(
          entries.map((entry) =>
            applier.ensure(entry).then(
              () => [],
              (error: unknown) => [`Could not apply ${idOf(entry)}: ${messageOf(error)}`],
            ),
          ),
        );
        return results.flat();
      }

      return async () => {
        // The installer applies its own over this one, with the cluster's real ID.
        const fallback = { metadata: { name: VERSION }, spec: { clusterID: randomUUID() } };
        const current = versions.get(VERSION) ?? versions.assume(await client.createAtOnce(ClusterVersions, fallback));
        const managed = manifests.filter((entry) => !isUnmanaged(current, entry));
        // Namespaces are among the first, and must exist before what is in them.
        const errors = [
          ...(await applyAll(managed.filter(({ resource }) => !resource.namespaced))),
          ...(await applyAll(managed.filter(({ resource }) => resource.namespaced))),
        ];
        const progress = {
          release,
          manifests: managed.length,
          errors,
          operators: new Map(names.map((name) => [name, operators.get(name)])),
        };
        await writeStatus(client, versions, current, versionStatus(current, progress, Date.now()));
        return errors.length > 0 ? { after: 2 * SECOND } : undefined;
      };
    },
  };
}
