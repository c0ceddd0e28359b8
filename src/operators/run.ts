import { hostname } from 'node:os';
import { OPERATOR_LEASE } from '../api/names.ts';
import { Cache } from '../kube/cache.ts';
import { Client } from '../kube/client.ts';
import { runController } from '../kube/controller.ts';
import { leadWhileElected, releaseLease } from '../kube/leader.ts';
import { SERVING, untilAnswering } from '../kube/ready.ts';
import type { OperatorConnection } from '../node/control-plane/credentials.ts';
import { unattachedProvider } from '../providers/local/unattached.ts';
import type { Provider } from '../providers/provider.ts';
import { DEFAULT_RELEASE, findRelease, type Release } from '../release/releases.ts';
import { Exit, SlipwayError } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { scoped } from '../system/waiting.ts';
import { clusterVersionController } from './cluster-version/controller.ts';
import { agentsController, withRollout } from './cluster-version/host-parts.ts';
import { consoleOperator } from './console/operator.ts';
import { controlPlaneOperators } from './control-plane/operators.ts';
import { controlPlaneMachineSetOperator } from './control-plane-machine-set/operator.ts';
import { etcdOperator } from './etcd/operator.ts';
import { machineApiOperator } from './machine-api/operator.ts';
import { machineApproverOperator } from './machine-approver/operator.ts';
import { machineConfigOperator } from './machine-config/operator.ts';
import { nodeServiceOperators } from './node-services/operators.ts';
import { prepareCluster } from './prepare.ts';
import type { Operator } from './runtime/operator.ts';
import { runOperator } from './runtime/run-operator.ts';
import type { Site } from './site.ts';
import { storageOperator } from './storage/operator.ts';

const CLUSTER_VERSION = 'cluster-version';

export interface OperatorOptions {
  readonly connection: OperatorConnection;
  /** An agent started this process beside the API server, and only after its predecessor had ended. */
  readonly supervised: boolean;
  readonly only?: readonly string[];
  /** Absent on an API server that Slipway did not install. */
  readonly site?: Site;
  readonly log: Log;
}

function allOperators(
  connection: OperatorConnection,
  release: Release,
  provider: Provider,
  site: Site | undefined,
): Operator[] {
  return [
    ...[etcdOperator(connection, provider, site?.masters), ...controlPlaneOperators(connection)].map((operator) =>
      withRollout(operator, release),
    ),
    machineApiOperator(provider),
    machineApproverOperator(provider),
    controlPlaneMachineSetOperator(),
    ...nodeServiceOperators(),
    storageOperator(site?.nodes),
    consoleOperator(release, site),
    machineConfigOperator(release, site?.supply),
  ];
}

function refuseUnknown(only: readonly string[], operators: readonly Operator[]): void {
  const known = [CLUSTER_VERSION, ...operators.map(({ name }) => name)];
  const unknown = only.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    throw new SlipwayError('UnknownOperator', `there is no operator ${unknown.join(', ')}`, {
      exit: Exit.usage,
      remedy: `The operators are: ${known.join(', ')}.`,
    });
  }
}

/** Runs the operators against an API server whenever this process leads, until the signal aborts. */
export async function runOperators(
  { connection, supervised, only, site, log }: OperatorOptions,
  signal: AbortSignal,
): Promise<void> {
  const release = findRelease(site?.release ?? DEFAULT_RELEASE);
  refuseUnknown(only ?? [], allOperators(connection, release, unattachedProvider, site));
  const candidate = `${supervised ? 'agent' : 'cli'}-${hostname()}`;
  const basics = await scoped(signal, undefined, async (scope) => {
    const client = new Client(connection, { signal: scope });
    if (supervised) {
      await untilAnswering(client, scope, SERVING);
      await releaseLease(client, OPERATOR_LEASE, `${candidate}_`);
    }
    return prepareCluster(client);
  });

  await leadWhileElected({ connection, lease: OPERATOR_LEASE, candidate, log }, signal, async (client, term) => {
    const provider = (await site?.openProvider()) ?? unattachedProvider;
    const environment = { client, cache: new Cache(client, term), log, signal: term };
    const operators = allOperators(connection, release, provider, site).filter(
      ({ name }) => only?.includes(name) ?? true,
    );
    for (const operator of operators) runOperator(operator, release, environment);
    if (only?.includes(CLUSTER_VERSION) ?? true) {
      const manifests = [...basics, ...operators.flatMap((operator) => operator.manifests)];
      runController(
        clusterVersionController({
          installed: release,
          manifests,
          operators: operators.map(({ name }) => name),
          supply: site?.supply,
        }),
        environment,
      );
      runController(agentsController, environment);
    }
  });
}
