import { open } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import type { Machine } from '../../api/machine.ts';
import { canonicalName, hostNamesOf } from '../../api/machine-state.ts';
import { MACHINE_NAMESPACE, NODE_USER_PREFIX } from '../../api/names.ts';
import { Machines, Nodes } from '../../api/resources.ts';
import { roleOf } from '../../api/roles.ts';
import { Client } from '../../kube/client.ts';
import { reissue } from '../../pki/certificates.ts';
import { readAuthority, readClusterKeys } from '../../pki/cluster-keys.ts';
import { HOUR, SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { scoped } from '../../system/waiting.ts';
import { HostPath } from '../agent/layout.ts';
import { readFailures } from '../supervisor.ts';
import type { MasterStatus } from './agent-client.ts';
import { type Caller, Forbidden, type Route } from './agent-server.ts';
import { withScratch } from './backup/archive.ts';
import { saveSnapshot } from './backup/snapshot.ts';
import { ADMINISTRATORS, operatorConnection, pkiDir } from './credentials.ts';
import type { Member } from './member.ts';

/** Long enough for the kubelet to trade it, in the usual way, for one with a new key. */
const RETURN_LIFETIME = HOUR;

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

/** The file is unlinked once it is open, so nothing is left if the caller goes away. */
function snapshotOf({ config, name }: Member, signal: AbortSignal): Promise<Readable> {
  return withScratch(config.dataDir, async (folder) => {
    const file = join(folder, 'etcd.db');
    await saveSnapshot({ ...config, member: name }, file, signal);
    return (await open(file)).createReadStream();
  });
}

export async function withApi<T>(
  { config }: Pick<Member, 'config'>,
  signal: AbortSignal,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  const connection = await operatorConnection(config.dataDir);
  return scoped(signal, 5 * SECOND, (scope) => work(new Client(connection, { signal: scope })));
}

/** A node's Machine, by the host name that the provider gave it: never by what the Node says of itself. */
async function machineOf({ name }: Caller, client: Client): Promise<Machine> {
  if (!name.startsWith(NODE_USER_PREFIX)) throw new Forbidden(`${name} is not a node`);
  const host = canonicalName(name.slice(NODE_USER_PREFIX.length));
  const { items } = await client.list(Machines, { namespace: MACHINE_NAMESPACE });
  const [machine, other] = items.filter((candidate) => hostNamesOf(candidate).includes(host));
  if (machine && !other && !machine.metadata.deletionTimestamp) return machine;
  throw new Forbidden(`${host} is not the host of exactly one Machine, or that is being deleted`);
}

async function requireMaster(caller: Caller, client: Client): Promise<void> {
  if (!caller.isCurrent) throw new Forbidden(`the certificate of ${caller.name} is not current`);
  const machine = await machineOf(caller, client);
  if (roleOf(machine) !== 'master') throw new Forbidden(`Machine ${machine.metadata.name} is not a master`);
}

/** An expired certificate counts only while its Machine and Node still exist, and only from an address of theirs. */
async function requireReturningNode(caller: Caller, client: Client): Promise<void> {
  const { status } = await machineOf(caller, client);
  const node = status?.nodeRef?.name && (await client.get(Nodes, { name: status.nodeRef.name }));
  if (!node) throw new Forbidden(`${caller.name} has no Node`);
  const known = [...(status?.addresses ?? []), ...(node.status?.addresses ?? [])];
  if (!known.some(({ type, address }) => type === 'InternalIP' && address === caller.address))
    throw new Forbidden(`${caller.address} is not an address of ${caller.name}`);
}

export function agentRoutes(member: Member, signal: AbortSignal): Map<string, Route> {
  const pki = pkiDir(member.config.dataDir);
  const forAdministrators =
    (route: Route): Route =>
    async (call) => {
      const caller = call.caller();
      if (caller.isCurrent && caller.groups.includes(ADMINISTRATORS)) return route(call);
      throw new Forbidden(`${caller.name} has no current certificate in ${ADMINISTRATORS}`);
    };
  const keys: Route = async (call) => {
    const caller = call.caller();
    await withApi(member, signal, (client) => requireMaster(caller, client));
    return readClusterKeys(pki);
  };
  const renewal: Route = async (call) => {
    const caller = call.caller();
    await withApi(member, signal, (client) => requireReturningNode(caller, client));
    const subject = { name: caller.name, groups: ['system:nodes'] };
    return { cert: await reissue(await readAuthority(pki, 'ca'), subject, caller.cert, RETURN_LIFETIME) };
  };
  return new Map([
    ['/status', forAdministrators(() => statusOf(member, signal))],
    ['/snapshot', forAdministrators(() => snapshotOf(member, signal))],
    ['/keys', keys],
    ['/renewal', renewal],
  ]);
}
