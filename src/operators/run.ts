import { hostname } from 'node:os';
import pRetry from 'p-retry';
import { OPERATOR_LEASE } from '../api/names.ts';
import { Cache } from '../kube/cache.ts';
import { Client } from '../kube/client.ts';
import { type Environment, runController } from '../kube/controller.ts';
import { leadWhileElected, releaseLease, type Term } from '../kube/leader.ts';
import { SERVING, untilAnswering } from '../kube/ready.ts';
import type { OperatorConnection } from '../node/control-plane/credentials.ts';
import { unattachedProvider } from '../providers/local/unattached.ts';
import type { Provider } from '../providers/provider.ts';
import { DEFAULT_RELEASE, findRelease, type Release } from '../release/releases.ts';
import { SECOND } from '../system/duration.ts';
import { Exit, messageOf, SlipwayError } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { scoped } from '../system/waiting.ts';
import { bareMetalOperator } from './baremetal/operator.ts';
import { clusterVersionController } from './cluster-version/controller.ts';
import { agentsController, withRollout } from './cluster-version/host-parts.ts';
import { clusterVersionPermissions } from './cluster-version/permissions.ts';
import { consoleOperator } from './console/operator.ts';
import { controlPlaneOperators } from './control-plane/operators.ts';
import { controlPlaneMachineSetOperator } from './control-plane-machine-set/operator.ts';
import { etcdOperator } from './etcd/operator.ts';
import { MACHINE_API, machineApiOperator } from './machine-api/operator.ts';
import { machineApproverOperator } from './machine-approver/operator.ts';
import { machineConfigOperator } from './machine-config/operator.ts';
import { nodeServiceOperators } from './node-services/operators.ts';
import { despiteHiccups, type Prepared, prepareCluster } from './prepare.ts';
import { asOperator, type Grantee, keepGranted } from './runtime/grants.ts';
import type { Operator } from './runtime/operator.ts';
import { runOperator, withOwnStatus } from './runtime/run-operator.ts';
import type { Vitals } from './runtime/vitals.ts';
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
  readonly vitals: Vitals;
}

function allOperators(
  connection: OperatorConnection,
  release: Release,
  provider: Provider,
  site: Site | undefined,
  machinesSince?: number,
): Operator[] {
  return [
    ...[etcdOperator(connection, provider, site?.masters), ...controlPlaneOperators(connection)].map((operator) =>
      withRollout(operator, release),
    ),
    machineApiOperator(provider, machinesSince),
    machineApproverOperator(provider),
    controlPlaneMachineSetOperator(),
    bareMetalOperator(site?.provisioner),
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

/** The provider acts outside the API server, so it needs the fence as much as a client does. */
function fenced(provider: Provider, { fence }: Term): Provider {
  return {
    find: (machine) => provider.find(machine),
    watch: (listener, signal) => provider.watch(listener, signal),
    async create(machine, joinToken) {
      fence();
      return provider.create(machine, () => joinToken().finally(fence));
    },
    async delete(machine) {
      fence();
      return provider.delete(machine);
    },
  };
}

/** A provider may read its credentials from the API server, which may be failing for a moment. */
async function openProvider(site: Site | undefined, { client, log, signal }: Environment): Promise<Provider> {
  if (!site) return unattachedProvider;
  return pRetry(() => site.openProvider(client, signal), {
    retries: Infinity,
    minTimeout: 50,
    maxTimeout: 10 * SECOND,
    signal,
    onFailedAttempt: ({ error }) => log.warn(`cannot open the provider: ${messageOf(error)}`),
  });
}

async function lead(options: OperatorOptions, release: Release, prepared: Prepared, term: Term): Promise<void> {
  const { connection, only, site, log, vitals } = options;
  const { signal, fence } = term;
  const isChosen = ({ name }: Grantee): boolean => only?.includes(name) ?? true;
  const operatorsOn = (provider: Provider): Operator[] =>
    allOperators(connection, release, provider, site, prepared.machinesSince).filter(isChosen);
  const declared = operatorsOn(unattachedProvider);
  const manifests = [...prepared.basics, ...declared.flatMap((operator) => operator.manifests)];
  const clusterVersion = { name: CLUSTER_VERSION, permissions: clusterVersionPermissions(manifests) };

  const client = term.client();
  const cache = new Cache(client, signal);
  const observerOf = vitals.lead(cache, signal);
  const own = { client, cache, log, signal, fence, observe: observerOf('runtime') };
  const environmentOf = (name: string): Environment => ({
    ...own,
    client: term.client(asOperator(name)),
    observe: observerOf(name),
  });
  await keepGranted([...declared.map(withOwnStatus), ...[clusterVersion].filter(isChosen)], own);

  const provider = await openProvider(site, environmentOf(MACHINE_API));
  for (const operator of operatorsOn(fenced(provider, term)))
    runOperator(operator, release, environmentOf(operator.name));
  if (isChosen(clusterVersion)) {
    const environment = environmentOf(CLUSTER_VERSION);
    const operators = declared.map(({ name }) => name);
    runController(
      clusterVersionController({ installed: release, manifests, operators, supply: site?.supply }),
      environment,
    );
    runController(agentsController, environment);
  }
  vitals.started();
}

/** Runs the operators against an API server whenever this process leads, until the signal aborts. */
export async function runOperators(options: OperatorOptions, signal: AbortSignal): Promise<void> {
  const { connection, supervised, only, site, log, vitals } = options;
  const release = findRelease(site?.release ?? DEFAULT_RELEASE);
  refuseUnknown(only ?? [], allOperators(connection, release, unattachedProvider, site));
  const candidate = `${supervised ? 'agent' : 'cli'}-${hostname()}`;
  const prepared = await scoped(signal, undefined, async (scope) => {
    const client = new Client(connection, { signal: scope });
    if (supervised) {
      await untilAnswering(client, scope, SERVING);
      await despiteHiccups(() => releaseLease(client, OPERATOR_LEASE, `${candidate}_`));
    }
    return prepareCluster(client);
  });

  const election = { connection, lease: OPERATOR_LEASE, candidate, log, onClaim: vitals.claimed };
  await leadWhileElected(election, signal, (term) => lead(options, release, prepared, term));
}
