import type { Machine } from '../../api/machine.ts';
import { roleOf } from '../../api/roles.ts';
import type { AgentClient } from '../../node/control-plane/agent-client.ts';
import type { EtcdClient, EtcdStatus } from '../../node/control-plane/etcd-client.ts';
import type { Provider } from '../../providers/provider.ts';
import { messageOf } from '../../system/errors.ts';
import { hasHook } from './hooks.ts';
import { type Master, type Membership, type MemberState, memberOf } from './membership.ts';

export interface Sources {
  readonly etcd: EtcdClient;
  readonly agents: AgentClient;
  readonly provider: Provider;
  /** This process's own host, which is a master whether or not its Machine exists yet. */
  readonly address: string;
  readonly desired: number;
}

export class NoLeader extends Error {}

export function masterMachines(machines: readonly Machine[]): Machine[] {
  return machines.filter((machine) => roleOf(machine) === 'master');
}

async function describe(machine: Machine, provider: Provider): Promise<Master> {
  const known = [...((await provider.find(machine))?.identities ?? []), ...(machine.status?.addresses ?? [])];
  return {
    name: machine.metadata.name,
    addresses: [...new Set(known.filter(({ type }) => type === 'InternalIP').map(({ address }) => address))],
    deleted: machine.metadata.deletionTimestamp !== undefined,
    held: hasHook(machine),
  };
}

/** The leader's list of members, each with what it says of itself. */
async function readMembers(etcd: EtcdClient, addresses: readonly string[]): Promise<MemberState[]> {
  const asked = new Map<string, Promise<EtcdStatus | string>>();
  const statusAt = (address: string): Promise<EtcdStatus | string> => {
    const status = asked.get(address) ?? etcd.status(address).catch(messageOf);
    asked.set(address, status);
    return status;
  };
  const listIfLeading = async (address: string): Promise<MemberState[]> => {
    const status = await statusAt(address);
    if (typeof status === 'string') throw new Error(status);
    if (status.leader !== status.id) throw new Error(`${address}: ${status.errors.join(', ') || 'it does not lead'}`);
    return Promise.all(
      (await etcd.members(address)).map(async (member) => {
        const own = await statusAt(member.address);
        const trouble = typeof own === 'string' ? own : own.errors.join(', ') || undefined;
        return { ...member, leads: member.id === status.id, trouble };
      }),
    );
  };
  return Promise.any([...new Set(addresses)].map(listIfLeading)).catch((error: AggregateError) => {
    throw new NoLeader(`etcd has no leader: ${error.errors.map(messageOf).join('; ')}`);
  });
}

/** Agents are asked after etcd, so one that has no data though its member had started has really lost it. */
export async function survey(machines: readonly Machine[], sources: Sources): Promise<Membership> {
  const { etcd, agents, provider, address, desired } = sources;
  const known = await Promise.all(masterMachines(machines).map((machine) => describe(machine, provider)));
  const members = await readMembers(etcd, [address, ...known.flatMap(({ addresses }) => addresses)]);
  const waitsAt = async (host: string): Promise<string | undefined> =>
    (await agents.status(host)).awaitsMembership ? host : undefined;
  const masters = known.map(async (master) => {
    const member = memberOf(master, members);
    if (master.deleted || (member && !member.trouble)) return master;
    return Promise.any(master.addresses.map(waitsAt)).then(
      (waitingAt) => ({ ...master, waitingAt }),
      () => ({ ...master, silent: true }),
    );
  });
  return { members, masters: await Promise.all(masters), desired };
}
