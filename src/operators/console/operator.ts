import { type Condition, findCondition } from '../../api/conditions.ts';
import type { Deployment } from '../../api/core.ts';
import { keyOf } from '../../api/meta.ts';
import { Consoles, Deployments, Nodes } from '../../api/resources.ts';
import { isMasterNode } from '../../api/roles.ts';
import type { Controller } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import { consoleImageName } from '../../node/images/names.ts';
import type { Release } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import { Applier, MANAGED } from '../runtime/keep-applied.ts';
import { type Assessment, broken, type Check, type Operator, type Wanted, working } from '../runtime/operator.ts';
import { watchRelease } from '../runtime/operator-release.ts';
import { CONSOLE, consoleDeployment, consoleManifests } from './manifests.ts';
import type { Site } from '../site.ts';
import { PERMISSIONS } from './permissions.ts';

const CONFIG = 'cluster';

/** A kubelet that restarts takes a moment to find its pods ready again, and nobody need act on that. */
const RESTART_ALLOWANCE = 15 * SECOND;

/** A console that has never been up gets none. */
function graceLeft(conditions: readonly Condition[] | undefined): number {
  const { status, lastTransitionTime = '' } = findCondition(conditions, 'Available') ?? {};
  const wasUp = findCondition(conditions, 'Progressing')?.reason === 'NewReplicaSetAvailable' && status === 'False';
  return wasUp ? Date.parse(lastTransitionTime) + RESTART_ALLOWANCE - Date.now() : 0;
}

function assess(deployment: Deployment | undefined): Assessment {
  const { replicas: wanted = 1 } = deployment?.spec ?? {};
  const {
    availableReplicas: available = 0,
    updatedReplicas = 0,
    observedGeneration,
    conditions,
  } = deployment?.status ?? {};
  const counts = `${available} of ${wanted} console pods are available`;
  const message = [counts, findCondition(conditions, 'ReplicaFailure')?.message].filter(Boolean).join(': ');
  const grace = available === 0 ? graceLeft(conditions) : undefined;
  if (grace !== undefined && grace <= 0) return broken('NoAvailablePod', message);
  const rolling =
    observedGeneration !== deployment?.metadata.generation || updatedReplicas < wanted || available < wanted;
  const short = { status: rolling, reason: 'PodsUnavailable', message: rolling ? message : undefined };
  return { ...working('PodsAvailable', counts), progressing: short, degraded: short, after: grace };
}

/** A Deployment that has every pod on this image. */
function runs(deployment: Deployment | undefined, image: string): boolean {
  const { replicas, updatedReplicas, availableReplicas, observedGeneration } = deployment?.status ?? {};
  return (
    deployment?.spec?.template?.spec.containers[0]?.image === image &&
    observedGeneration === deployment.metadata.generation &&
    updatedReplicas === replicas &&
    availableReplicas === replicas
  );
}

/** Keeps the Deployment of the console's release applied, and says how it is. */
function deploymentCheck(installed: Release, replicas: number): Check {
  const manifestOf = ({ version }: Release): Wanted => consoleDeployment(consoleImageName(version), replicas);
  return {
    name: 'Deployment',
    setup: (context) => {
      const release = watchRelease(context, CONSOLE.name, installed);
      const applier = new Applier(context, [manifestOf(installed)], (id) => id);
      const deployments = context.cache.informer(Deployments, { labelSelector: MANAGED });
      return async () => {
        const wanted = release();
        await applier.ensure(manifestOf(wanted));
        const deployment = deployments.get(keyOf(CONSOLE));
        const reached = wanted.version === installed.version || runs(deployment, consoleImageName(wanted.version));
        return { ...assess(deployment), reached: reached && wanted.image };
      };
    },
  };
}

/** Says where the console is, in the object where OpenShift does. */
function publishUrl({ consoleUrl }: Site): Controller {
  return {
    name: 'ConsoleURL',
    setup: ({ client, cache, watch, enqueue }) => {
      const consoles = watch(cache.one(Consoles, { name: CONFIG }));
      const nodes = watch(cache.informer(Nodes), (node) => (isMasterNode(node) ? [CONFIG] : []));
      enqueue(CONFIG);
      return async () => {
        const config = consoles.get(CONFIG) ?? (await client.apply(Consoles, { metadata: { name: CONFIG }, spec: {} }));
        await writeStatus(client, consoles, config, { consoleURL: consoleUrl(nodes.list()) });
        return undefined;
      };
    },
  };
}

export function consoleOperator(release: Release, site: Site | undefined): Operator {
  if (!site) {
    const idle = working('NoPlatform', 'No console is deployed: only nodes that Slipway made have its image');
    return {
      name: 'console',
      permissions: [],
      manifests: [],
      controllers: [],
      checks: [{ name: 'Deployment', setup: () => () => idle }],
    };
  }
  return {
    name: 'console',
    permissions: PERMISSIONS,
    manifests: consoleManifests(),
    controllers: [publishUrl(site)],
    checks: [deploymentCheck(release, Math.min(2, site.masters))],
  };
}
