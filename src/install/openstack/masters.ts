// The servers that the installer handles itself, while there is no cluster to do so.
import pMap from 'p-map';
import type { Machine } from '../../api/machine.ts';
import { serverIdIn } from '../../providers/openstack/instance.ts';
import { hasRole, machineOf } from '../../providers/openstack/ownership.ts';
import type { MachineServers } from '../../providers/openstack/servers.ts';
import type { Instance } from '../../providers/provider.ts';
import { formatDuration, MINUTE, SECOND } from '../../system/duration.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { backoff, pause } from '../../system/waiting.ts';
import type { Holdings } from './holdings.ts';

const PATIENCE = 20 * MINUTE;

function failure(message: string): SlipwayError {
  return new SlipwayError('MasterServerFailed', message, {
    exit: Exit.infrastructure,
    remedy: 'Correct what OpenStack names, and run the command again.',
  });
}

async function until(outcome: string, isDone: () => Promise<boolean>, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + PATIENCE;
  for (let round = 1; !(await isDone()); round++) {
    if (Date.now() > deadline) throw failure(`Nova has not ${outcome} in ${formatDuration(PATIENCE)}`);
    await pause(backoff(round, SECOND / 4, 2 * SECOND), signal);
  }
}

export async function foundMaster(
  servers: MachineServers,
  machine: Machine,
  userData: string,
  signal: AbortSignal,
): Promise<Instance> {
  const server = `server ${machine.metadata.name}`;
  // Nova never builds a server a second time, so one that failed in an earlier run must make way.
  if ((await servers.find(machine))?.state === 'error')
    await until(`deleted ${server}`, () => servers.delete(machine), signal);
  let instance: Instance | undefined = await servers.create(machine, async () => userData);
  const id = serverIdIn(instance.providerID);
  await until(
    `built ${server}`,
    async () => (instance = await servers.find(machine, id))?.state !== 'starting',
    signal,
  );
  if (instance?.state === 'running') return instance;
  throw failure(`the first master was not made: ${instance?.message ?? `${server} was deleted`}`);
}

/** A master that still runs may make another, so the list is read anew each time. */
export async function removeMasters(holdings: Holdings, servers: MachineServers, signal: AbortSignal): Promise<void> {
  const masters = new Map<string, string>();
  const areGone = async (): Promise<boolean> => {
    for (const server of await holdings.servers())
      if (hasRole(server, 'master')) masters.set(server.id, machineOf(server));
    const gone = await Promise.all([...masters].map(([id, name]) => servers.delete({ metadata: { name } }, id)));
    return gone.every(Boolean);
  };
  await until("deleted the masters' servers", areGone, signal);
}

/** All but the masters', by the names of their Machines. */
export async function otherInstances(holdings: Holdings, servers: MachineServers): Promise<Map<string, Instance>> {
  const others = (await holdings.servers()).filter((server) => !hasRole(server, 'master'));
  return new Map(
    await pMap(others, async (server) => [machineOf(server), await servers.describe(server)] as const, {
      concurrency: 8,
    }),
  );
}
