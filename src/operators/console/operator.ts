import { findCondition } from '../../api/conditions.ts';
import type { Deployment } from '../../api/core.ts';
import { keyOf } from '../../api/meta.ts';
import { Consoles, Deployments } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import { consoleImageName } from '../../node/images/names.ts';
import type { LocalPlatform } from '../../providers/local/driver.ts';
import type { Release } from '../../release/releases.ts';
import { LOOPBACK } from '../../system/ports.ts';
import { keepApplied, MANAGED } from '../runtime/keep-applied.ts';
import { type Assessment, broken, type Check, type Operator, working } from '../runtime/operator.ts';
import { CONSOLE, consoleDeployment, consoleManifests } from './manifests.ts';

const CONFIG = 'cluster';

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
  if (available === 0) return broken('NoAvailablePod', message);
  const rolling =
    observedGeneration !== deployment?.metadata.generation || updatedReplicas < wanted || available < wanted;
  const short = { status: rolling, reason: 'PodsUnavailable', message: rolling ? message : undefined };
  return { ...working('PodsAvailable', counts), progressing: short, degraded: short };
}

const deploymentCheck: Check = {
  name: 'Deployment',
  setup: ({ cache, watch }) => {
    const deployments = watch(cache.informer(Deployments, { labelSelector: MANAGED }));
    return () => assess(deployments.get(keyOf(CONSOLE)));
  },
};

/** Says where the console is, in the object where OpenShift does. */
function publishUrl(consoleURL: string): Controller {
  return {
    name: 'ConsoleURL',
    setup: ({ client, cache, watch, enqueue }) => {
      const consoles = watch(cache.one(Consoles, { name: CONFIG }));
      enqueue(CONFIG);
      return async () => {
        const config = consoles.get(CONFIG) ?? (await client.apply(Consoles, { metadata: { name: CONFIG }, spec: {} }));
        await writeStatus(client, consoles, config, { consoleURL });
        return undefined;
      };
    },
  };
}

export function consoleOperator(release: Release, platform: LocalPlatform | undefined): Operator {
  if (!platform) {
    const idle = working('NoPlatform', 'No console is deployed: only nodes that Slipway made have its image');
    return {
      name: 'console',
      manifests: [],
      controllers: [],
      checks: [{ name: 'Deployment', setup: () => () => idle }],
    };
  }
  const deployment = consoleDeployment(consoleImageName(release.version), Math.min(2, platform.masters));
  return {
    name: 'console',
    manifests: consoleManifests(),
    controllers: [
      keepApplied('ConsoleDeployment', [deployment]),
      publishUrl(`https://${LOOPBACK}:${platform.ports.console}`),
    ],
    checks: [deploymentCheck],
  };
}
