// Which one change to make to etcd's membership next, and when to make none.
import type { EtcdMember } from '../../node/control-plane/etcd-client.ts';
import { MINUTE } from '../../system/duration.ts';

/** A busy host may miss an answer while it starts and takes in the leader's data. */
const LEARNER_PATIENCE = 2 * MINUTE;

export interface MemberState extends EtcdMember {
  readonly leads: boolean;
  /** Why it is not healthy, if it is not. */
  readonly trouble?: string;
}

/** A master Machine. */
export interface Master {
  readonly name: string;
  readonly addresses: readonly string[];
  readonly deleted: boolean;
  /** It has the quorum hook, so it cannot vanish under its member. */
  readonly held: boolean;
  /** The address at which its agent says that it has no etcd data, and waits to join. */
  readonly waitingAt?: string;
  /** Its agent was asked, and did not answer. */
  readonly silent?: boolean;
}

export interface Membership {
  readonly members: readonly MemberState[];
  readonly masters: readonly Master[];
  /** How many masters the cluster was made with. */
  readonly desired: number;
}

export type Step =
  | { readonly action: 'add'; readonly address: string }
  | { readonly action: 'promote' | 'remove' | 'hand-over'; readonly member: MemberState };

export function memberOf({ addresses }: Master, members: readonly MemberState[]): MemberState | undefined {
  return members.find(({ address }) => addresses.includes(address));
}

export function masterOf({ address }: MemberState, masters: readonly Master[]): Master | undefined {
  return masters.find(({ addresses }) => addresses.includes(address));
}

export function votersOf(members: readonly MemberState[]): MemberState[] {
  return members.filter(({ learner }) => !learner);
}

export function hasQuorum(voters: readonly MemberState[]): boolean {
  return voters.filter(({ trouble }) => !trouble).length * 2 > voters.length;
}

/** A member that has run before, on a host that now has none of its data, can never come back. */
function hasLostData(member: MemberState, masters: readonly Master[]): boolean {
  return member.name !== '' && member.trouble !== undefined && masterOf(member, masters)?.waitingAt === member.address;
}

function learnerStep(learner: MemberState, { masters }: Membership, learningFor: number): Step | undefined {
  const master = masterOf(learner, masters);
  if (!master || master.deleted) return { action: 'remove', member: learner };
  if (!learner.trouble) return learner.name === '' ? undefined : { action: 'promote', member: learner };
  // etcd takes one learner at a time, so one whose host has gone quiet makes way. It is added again when it is back.
  const isAwaited = masters.some((other) => other !== master && other.waitingAt !== undefined);
  // One whose agent answers is only slow to start: evicting it would let two slow hosts take turns for ever.
  return isAwaited && master.silent && learningFor > LEARNER_PATIENCE
    ? { action: 'remove', member: learner }
    : undefined;
}

/** A voter goes only when there is one too many, and a healthy one only while all are healthy. */
function removalStep({ members, masters, desired }: Membership): Step | undefined {
  const voters = votersOf(members);
  if (voters.length <= desired) return undefined;
  const isLeaving = (member: MemberState): boolean =>
    masterOf(member, masters)?.deleted ?? member.trouble !== undefined;
  const failing = voters.filter(({ trouble }) => trouble);
  const member = (failing.length > 0 ? failing : voters).find(isLeaving);
  if (!member) return undefined;
  const heir = member.leads && (voters.find((other) => !isLeaving(other)) ?? voters.find((other) => other !== member));
  return heir ? { action: 'hand-over', member: heir } : { action: 'remove', member };
}

/** `learningFor` is how long the learner, if there is one, has been a member. */
export function nextStep(membership: Membership, learningFor: number): Step | undefined {
  const { members, masters } = membership;
  if (!hasQuorum(votersOf(members))) return undefined;
  const lost = members.find((member) => hasLostData(member, masters));
  if (lost) return { action: 'remove', member: lost };
  const learner = members.find((member) => member.learner);
  const step = removalStep(membership) ?? (learner && learnerStep(learner, membership, learningFor));
  if (step || learner) return step;
  const address = masters.find(
    (master) => master.held && !master.deleted && master.waitingAt !== undefined && !memberOf(master, members),
  )?.waitingAt;
  return address === undefined ? undefined : { action: 'add', address };
}
