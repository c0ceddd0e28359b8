import pRetry from 'p-retry';
import { customResourceDefinitions } from '../api/crds.ts';
import { groupOf, type KubeObject } from '../api/meta.ts';
import { MACHINE_NAMESPACE, OPERATOR_LEASE, RELEASE_IMAGE_PREFIX } from '../api/names.ts';
import { ClusterVersions, Crds, Deployments, Machines, Namespaces } from '../api/resources.ts';
import { isStatus } from '../kube/api-error.ts';
import type { Client } from '../kube/client.ts';
import { SlipwayError } from '../system/errors.ts';
import { MANAGED, wanted } from './runtime/keep-applied.ts';
import type { Wanted } from './runtime/operator.ts';

const MACHINES_CRD = `${Machines.plural}.${groupOf(Machines.apiVersion)}`;

/** Two sets of controllers on one cluster would undo each other's work, and ours would fail its Machines. */
export async function refuseOpenShift(client: Client): Promise<void> {
  const [version, machineControllers] = await Promise.all([
    client.get(ClusterVersions, { name: 'version' }),
    client.get(Deployments, { namespace: MACHINE_NAMESPACE, name: 'machine-api-controllers' }),
  ]);
  const image = version?.status?.desired.image;
  if (!machineControllers && (image === undefined || image.startsWith(RELEASE_IMAGE_PREFIX))) return;
  throw new SlipwayError(
    'ManagedByOpenShift',
    `OpenShift's own controllers manage the cluster at ${client.server}; nothing was changed`,
    {
      remedy: 'Commands that only read, such as wait-for and diagnose, work on it.',
    },
  );
}

/** No controller retries a step of the start, so this outlasts a hiccup of a second or two. An outage is an error. */
export function despiteHiccups<T>(step: () => Promise<T>): Promise<T> {
  return pRetry(step, {
    retries: 6,
    minTimeout: 25,
    shouldRetry: ({ error }) => isStatus(error, 0, 409, 500, 503, 504),
  });
}

/** Creates the object if it is missing, and gives it if it was there. */
async function ensure(client: Client, { resource, object }: Wanted): Promise<KubeObject | undefined> {
  const existing = await client.get(resource, object.metadata);
  if (!existing) await client.apply(resource, object);
  return existing;
}

export interface Prepared {
  /** The part that belongs to the release. What somebody else made is left as it is. */
  readonly basics: readonly Wanted[];
  /** When the kind Machine was defined. */
  readonly machinesSince: number;
}

/** Makes what the controllers need before they can start. */
export async function prepareCluster(client: Client): Promise<Prepared> {
  await despiteHiccups(() => refuseOpenShift(client));
  const crds = customResourceDefinitions().map(({ metadata, spec }) => wanted(Crds, metadata, { spec }));
  const namespaces = [OPERATOR_LEASE.namespace, MACHINE_NAMESPACE].map((name) => wanted(Namespaces, { name }));
  const all = [...crds, ...namespaces];
  const found = await Promise.all(all.map((entry) => despiteHiccups(() => ensure(client, entry))));
  const made = found[all.findIndex(({ object }) => object.metadata.name === MACHINES_CRD)]?.metadata.creationTimestamp;
  return {
    basics: all.filter((_, index) => !found[index] || MANAGED in (found[index].metadata.labels ?? {})),
    machinesSince: made ? Date.parse(made) : Date.now(),
  };
}
