import { randomUUID } from 'node:crypto';
import type { ClusterVersion } from '../../api/config.ts';
import { groupOf, type Labels, type ObjectName } from '../../api/meta.ts';
import { annotationOf } from '../../api/node-updates.ts';
import { ClusterOperators, ClusterVersions, ConfigMaps, Nodes } from '../../api/resources.ts';
import { annotate } from '../../kube/annotate.ts';
import type { Context, Controller } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import type { ReleaseSupply } from '../../providers/release-supply.ts';
import { parseRelease, type Release } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { Applier, idOf } from '../runtime/keep-applied.ts';
import type { Wanted } from '../runtime/operator.ts';
import { CLUSTER_VERSION, releaseAnnotation } from '../runtime/operator-release.ts';
import { Gatekeeper } from './admission.ts';
import { AvailableUpdates } from './available-updates.ts';
import { hostFailures, hostsBehind } from './host-parts.ts';
import { ADMIN_ACKS, ADMIN_GATES, upgradeableCondition } from './preconditions.ts';
import { operatorsInTurn } from './run-levels.ts';
import { isUpdating, versionStatus } from './status.ts';

const KEY = CLUSTER_VERSION.name;

export interface Payload {
  /** The release of a cluster whose ClusterVersion names none yet. */
  readonly installed: Release;
  readonly manifests: readonly Wanted[];
  /** The ClusterOperators that the release waits for. */
  readonly operators: readonly string[];
  readonly supply?: ReleaseSupply;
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

/** Gives a message for each manifest that could not be applied. */
async function applyAll(applier: Applier, manifests: readonly Wanted[]): Promise<string[]> {
  const errors: string[] = [];
  // Namespaces are among the first, and must exist before what is in them.
  for (const namespaced of [false, true]) {
    const entries = manifests.filter(({ resource }) => resource.namespaced === namespaced);
    const results = await Promise.allSettled(entries.map((entry) => applier.ensure(entry)));
    for (const [index, entry] of entries.entries()) {
      const result = results[index];
      if (result?.status === 'rejected') errors.push(`Could not apply ${idOf(entry)}: ${messageOf(result.reason)}`);
    }
  }
  return errors;
}

function watchData({ cache, watch }: Context, name: ObjectName): () => Labels {
  const configMaps = watch(cache.one(ConfigMaps, name), () => [KEY]);
  return () => configMaps.list()[0]?.data ?? {};
}

/** Applies the release, keeps it applied, moves to another when asked, and says in ClusterVersion how far that has got. */
export function clusterVersionController({ installed, manifests, operators: names, supply }: Payload): Controller {
  return {
    name: 'ClusterVersion',
    setup: (context) => {
      const { client, cache, watch, enqueue, signal } = context;
      const versions = watch(cache.one(ClusterVersions, CLUSTER_VERSION));
      const clusterOperators = watch(cache.informer(ClusterOperators), () => [KEY]);
      let atRest = true;
      const nodes = watch(cache.informer(Nodes), () => (atRest ? [] : [KEY]));
      const [gates, acks] = [watchData(context, ADMIN_GATES), watchData(context, ADMIN_ACKS)];
      const applier = new Applier(context, manifests, () => KEY);
      const available = new AvailableUpdates(signal, () => enqueue(KEY));
      const gatekeeper = new Gatekeeper(client, nodes, supply);
      enqueue(KEY);

      async function handOver(
        version: ClusterVersion,
        operators: readonly string[],
        { image }: Release,
      ): Promise<void> {
        const keys = operators.map(releaseAnnotation).filter((key) => annotationOf(version, key) !== image);
        if (keys.length > 0)
          await annotate(client, versions, version, Object.fromEntries(keys.map((key) => [key, image])));
      }

      return async () => {
        // The installer applies its own over this one, with the cluster's real ID.
        const fallback = { metadata: CLUSTER_VERSION, spec: { clusterID: randomUUID() } };
        const current = versions.get(KEY) ?? versions.assume(await client.createAtOnce(ClusterVersions, fallback));
        const { spec } = current;
        const managed = manifests.filter((entry) => !isUnmanaged(current, entry));
        const errors = await applyAll(applier, managed);

        const before = parseRelease(current.status?.desired.image) ?? installed;
        const updating = isUpdating(current);
        const standing = { spec, release: before, updating, gates: gates(), acks: acks() };
        const upgradeable = upgradeableCondition({ ...standing, operators: clusterOperators.list() });
        const { updates } = available.get(spec, before);
        const admission = await gatekeeper.consider({ version: current, release: before, upgradeable, updates });
        const release = admission.accepted?.release ?? before;
        atRest = !updating && !admission.accepted && admission.condition.status === 'True';

        const operators = new Map(names.map((name) => [name, clusterOperators.get(name)]));
        const agents = atRest ? [] : hostsBehind(nodes, 'slipway', release);
        const inTurn = agents.length > 0 ? [] : operatorsInTurn(operators, release);
        const progress = {
          release,
          manifests: managed.length,
          errors,
          operators,
          waitingOn: agents[0] ? [`the agent of ${agents[0].metadata.name}`] : inTurn,
          hostFailures: updating ? hostFailures(nodes) : [],
          admission,
          retrieval: available.get(spec, release),
          upgradeable,
        };
        const written = await writeStatus(client, versions, current, versionStatus(current, progress, Date.now()));
        if (isUpdating(written)) await handOver(written, inTurn, release);
        const after = errors.length > 0 ? 2 * SECOND : admission.after;
        return after === undefined ? undefined : { after };
      };
    },
  };
}
