// All operators share one process, so an update hands each its release through the ClusterVersion, when its turn comes.
import type { ClusterVersion } from '../../api/config.ts';
import { annotationOf } from '../../api/node-updates.ts';
import { ClusterVersions } from '../../api/resources.ts';
import type { Context } from '../../kube/controller.ts';
import { parseRelease, type Release } from '../../release/releases.ts';

export const CLUSTER_VERSION = { name: 'version' } as const;
/** Among a ClusterOperator's versions. It tells two revisions of one version apart. */
export const RELEASE_IMAGE = 'release-image';

export function releaseAnnotation(operator: string): string {
  return `operator.release.slipway.io/${operator}`;
}

/** `installed` holds until the ClusterVersion says anything else. */
function releaseFor(operator: string, version: ClusterVersion | undefined, installed: Release): Release {
  const history = version?.status?.history ?? [];
  const handed = version && annotationOf(version, releaseAnnotation(operator));
  const completed = history.find(({ state }) => state === 'Completed');
  return parseRelease(handed ?? (completed ?? history.at(-1))?.image) ?? installed;
}

/** Gives the release that the operator is to run at any moment. A change reconciles `keys`. */
export function watchRelease(
  { cache, watch }: Context,
  operator: string,
  installed: Release,
  keys?: () => readonly string[],
): () => Release {
  const versions = watch(cache.one(ClusterVersions, CLUSTER_VERSION), keys);
  return () => releaseFor(operator, versions.get(CLUSTER_VERSION.name), installed);
}
