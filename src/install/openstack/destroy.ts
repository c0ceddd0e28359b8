import pMap from 'p-map';
import { CloudError } from '../../providers/openstack/http.ts';
import {
  type Collection,
  FloatingIPs,
  isBeingDeleted,
  Networks,
  Ports,
  type Resource,
  Routers,
  SecurityGroups,
  ServerGroups,
  Servers,
  Subnets,
} from '../../providers/openstack/resources.ts';
import { pathTo, unlessGone } from '../../providers/openstack/session.ts';
import { formatDuration, MINUTE, SECOND } from '../../system/duration.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { backoff, pause } from '../../system/waiting.ts';
import type { Holdings } from './holdings.ts';

const CONCURRENCY = 8;
const SERVER_PATIENCE = 15 * MINUTE;
/** Neutron can take a moment to see that a resource is no longer in use. */
const FAILED_SWEEPS = 4;
const ROUTER_INTERFACE = /^network:(router_interface|ha_router_replicated_interface)/;

/** One pass over the cluster's resources. It goes on past those that the cloud will not give up. */
class Sweep {
  found = 0;
  readonly refusals: string[] = [];
  readonly #holdings: Holdings;

  constructor(holdings: Holdings) {
    this.#holdings = holdings;
  }

  async remove(
    collection: Collection,
    resources: readonly Resource[],
    first?: (resource: Resource) => Promise<void>,
  ): Promise<void> {
    const { session, log } = this.#holdings;
    this.found += resources.length;
    const removeOne = async (resource: Resource): Promise<void> => {
      try {
        await first?.(resource);
        await session.delete(collection, resource);
        log.debug(`Deleted ${collection.noun} ${resource.name || resource.id}`);
      } catch (error) {
        if (!(error instanceof CloudError)) throw error;
        this.refusals.push(error.message);
      }
    };
    await pMap(resources, removeOne, { concurrency: CONCURRENCY });
  }
}

function leftOver(reasons: readonly string[]): SlipwayError {
  return new SlipwayError('DestroyIncomplete', `some of the cluster is left:\n${reasons.join('\n')}`, {
    exit: Exit.infrastructure,
    remedy: 'Remove or detach what OpenStack names, and run the command again.',
  });
}

/** While a master runs it replaces workers, so this ends only when a fresh list is empty. */
async function removeServers(holdings: Holdings, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + SERVER_PATIENCE;
  for (let round = 1; ; round++) {
    const servers = await holdings.servers();
    if (servers.length === 0) return;
    if (Date.now() > deadline) {
      const after = `after ${formatDuration(SERVER_PATIENCE)}`;
      throw leftOver(
        servers.map(({ name, status, fault }) => `server ${name} is still ${status} ${after} ${fault?.message ?? ''}`),
      );
    }
    if (round === 1) holdings.log.info(`Deleting ${servers.length} server(s)`);
    const sweep = new Sweep(holdings);
    await sweep.remove(
      Servers,
      servers.filter((server) => !isBeingDeleted(server)),
    );
    if (sweep.refusals.length === servers.length) throw leftOver(sweep.refusals);
    await pause(backoff(round, SECOND / 2, 2 * SECOND), signal);
  }
}

async function disconnect({ session }: Holdings, router: Resource): Promise<void> {
  const ports = await session.list(Ports, { device_id: router.id });
  for (const { id } of ports.filter(({ device_owner }) => ROUTER_INTERFACE.test(device_owner))) {
    const path = pathTo(Routers, router.id, 'remove_router_interface');
    await unlessGone(session.put(path, `disconnect router ${router.name}`, { port_id: id }));
  }
}

async function sweepTheRest(holdings: Holdings): Promise<Sweep> {
  const sweep = new Sweep(holdings);
  // A floating IP of the user's is not among these. Neutron detaches it when its port goes.
  await sweep.remove(FloatingIPs, await holdings.owned(FloatingIPs));
  await sweep.remove(Ports, await holdings.owned(Ports));
  const [routers, networks] = await Promise.all([holdings.owned(Routers), holdings.owned(Networks)]);
  await sweep.remove(Routers, routers, (router) => disconnect(holdings, router));
  await sweep.remove(Subnets, await holdings.owned(Subnets));
  await sweep.remove(Networks, networks);
  await sweep.remove(SecurityGroups, await holdings.owned(SecurityGroups));
  await sweep.remove(ServerGroups, await holdings.serverGroups());
  return sweep;
}

/** Removes all that bears the cluster's mark. It is done when a whole pass has found nothing. */
export async function destroyHoldings(holdings: Holdings, signal: AbortSignal): Promise<void> {
  for (let pass = 1; ; pass++) {
    await removeServers(holdings, signal);
    const { found, refusals } = await sweepTheRest(holdings);
    if (found === 0) return;
    if (pass === FAILED_SWEEPS)
      throw leftOver(refusals.length > 0 ? refusals : [`${found} resource(s) keep coming back`]);
    if (refusals.length > 0) await pause(backoff(pass, SECOND / 2, 5 * SECOND), signal);
  }
}
