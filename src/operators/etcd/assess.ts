import { type Assessment, broken, type Finding, working } from '../runtime/operator.ts';
import { hasQuorum, type Membership, type MemberState, masterOf, memberOf, votersOf } from './membership.ts';

function finding(reason: string, lines: readonly string[]): Finding {
  return lines.length > 0
    ? { status: true, reason, message: lines.join('\n') }
    : { status: false, reason: 'AsExpected' };
}

/** What keeps the members from being exactly the masters that are to stay. */
export function pendingChanges({ members, masters, desired }: Membership): string[] {
  const voters = votersOf(members).length;
  const changes = masters.flatMap((master) => {
    const member = memberOf(master, members);
    if (master.deleted) {
      const until = voters > desired ? 'the other members are healthy' : 'a replacement has joined';
      return member ? [`Machine ${master.name} is being deleted, and keeps its member until ${until}`] : [];
    }
    if (!member) return [`Machine ${master.name} is not a member yet`];
    return member.learner ? [`Machine ${master.name} is a learner, and is catching up`] : [];
  });
  return changes.length === 0 && voters < desired ? [`etcd has ${voters} of its ${desired} voting members`] : changes;
}

export function assess(membership: Membership): Assessment {
  const { members, masters } = membership;
  const voters = votersOf(members);
  const failing = voters.filter(({ trouble }) => trouble);
  const nameOf = (member: MemberState): string => member.name || (masterOf(member, masters)?.name ?? member.address);
  const counts = `${voters.length - failing.length} of ${voters.length} members are available`;
  const troubles = failing.map((member) => `${counts}, ${nameOf(member)} is unhealthy: ${member.trouble}`);
  if (!hasQuorum(voters)) return broken('NoQuorum', troubles.join('\n'));
  return {
    ...working('Quorate', counts),
    progressing: finding('MembersChanging', pendingChanges(membership)),
    degraded: finding('UnhealthyMembers', troubles),
  };
}
