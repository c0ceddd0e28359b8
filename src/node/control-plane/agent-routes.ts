import type { Machine } from '../../api/machine.ts';
import { canonicalName, hostNamesOf } from '../../api/machine-state.ts';
import { MACHINE_NAMESPACE, NODE_USER_PREFIX } from '../../api/names.ts';
import { Machines } from '../../api/resources.ts';
import { roleOf } from '../../api/roles.ts';
import { Client } from '../../kube/client.ts';
import { readClusterKeys } from '../../pki/cluster-keys.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { scoped } from '../../system/waiting.ts';
import { HostPath } from '../agent/layout.ts';
import { readFailures } from '../supervisor.ts';
import type { MasterStatus } from './agent-client.ts';
import { type Caller, Forbidden, type Route } from './agent-server.ts';
import { ADMINISTRATORS, operatorConnection, pkiDir } from './credentials.ts';
import type { Member } from './member.ts';

async function statusOf(member: Member, signal: AbortSignal): Promise<MasterStatus> {
  const etcd = await member.etcd(signal);
  const peers = await etcd.peers(member.config.address).catch(() => []);
  const members = await Promise.all(
    peers.map(async (peer) => ({ ...peer, error: await etcd.peers(peer.address).then(() => undefined, messageOf) })),
  );
  return {
    node: member.name,
    awaitsMembership: member.awaitsMembership(),
    members,
    failures: await readFailures(HostPath.logs),
  };
}

/** A node's Machine, by the host name that the provider gave it: never by what the Node says of itself. */
async function machineOf({ name }: Caller, { config }: Member, signal: AbortSignal): Promise<Machine> {
  if (!name.startsWith(NODE_USER_PREFIX)) throw new Forbidden(`${name} is not a node`);
  const host = canonicalName(name.slice(NODE_USER_PREFIX.length));
  const connection = await operatorConnection(config.dataDir);
  const { items } = await scoped(signal, 5 * SECOND, (scope) =>
    new Client(connection, { signal: scope }).list(Machines, { namespace: MACHINE_NAMESPACE }),
  );
  const [machine, other] = items.filter((candidate) => hostNamesOf(candidate).includes(host));
  if (machine && !other && !machine.metadata.deletionTimestamp) return machine;
  throw new Forbidden(`${host} is not the host of exactly one Machine, or that is being deleted`);
}

export function agentRoutes(member: Member, signal: AbortSignal): Map<string, Route> {
  const forAdministrators =
    (route: Route): Route =>
    async (caller) => {
      if (!caller.groups.includes(ADMINISTRATORS)) throw new Forbidden(`${caller.name} is not in ${ADMINISTRATORS}`);
      return route(caller);
    };
  const keys: Route = async (caller) => {
    const machine = await machineOf(caller, member, signal);
    if (roleOf(machine) !== 'master') throw new Forbidden(`Machine ${machine.metadata.name} is not a master`);
    return readClusterKeys(pkiDir(member.config.dataDir));
  };
  return new Map([
    ['/status', forAdministrators(() => statusOf(member, signal))],
    ['/keys', keys],
  ]);
}
