import { keyOf } from '../../api/meta.ts';
import { roleOf } from '../../api/roles.ts';
import type { Context, Controller } from '../../kube/controller.ts';
import { AgentClient } from '../../node/control-plane/agent-client.ts';
import type { OperatorConnection } from '../../node/control-plane/credentials.ts';
import { EtcdClient } from '../../node/control-plane/etcd-client.ts';
import type { Provider } from '../../providers/provider.ts';
import { SECOND } from '../../system/duration.ts';
import { pause } from '../../system/waiting.ts';
import { probe } from '../control-plane/operators.ts';
import { machinesOf } from '../machine-api/join-tokens.ts';
import { broken, type Check, type Operator } from '../runtime/operator.ts';
import { assess, pendingChanges } from './assess.ts';
import { backupsCheck } from './backups.ts';
import { setHook } from './hooks.ts';
import { type Membership, memberOf, nextStep, type Step } from './membership.ts';
import { masterMachines, NoLeader, type Sources, survey } from './survey.ts';
import { MEMBER_PERMISSIONS, PROBE_PERMISSIONS, READINESS } from './permissions.ts';

/** etcd's members and their health cannot be watched, so they are asked. */
const PERIOD = { settled: 5 * SECOND, changing: SECOND / 2 };
/** Several elections' worth: a leader that is being replaced is no outage. */
const ELECTION_ALLOWANCE = 10 * SECOND;
const KEY = 'members';

type SourcesFor = (context: Context) => Sources;

function periodOf(membership: Membership): number {
  return pendingChanges(membership).length > 0 ? PERIOD.changing : PERIOD.settled;
}

function perform(step: Step, etcd: EtcdClient, leader: string): Promise<void> {
  if (step.action === 'add') return etcd.addLearner(leader, step.address);
  if (step.action === 'hand-over') return etcd.handOver(leader, step.member.id);
  return etcd[step.action](leader, step.member.id);
}

/** The only writer of etcd's membership. It changes one member at a time, and looks again after each. */
function memberController(sourcesFor: SourcesFor): Controller {
  return {
    name: 'ClusterMember',
    setup: (context) => {
      const { client, cache, watch, log } = context;
      const sources = sourcesFor(context);
      const machines = watch(machinesOf(cache), (machine) => (roleOf(machine) === 'master' ? [KEY] : []));
      let learner: { id?: string; since: number } = { since: 0 };
      return async () => {
        for (const machine of masterMachines(machines.list())) {
          if (!machine.metadata.deletionTimestamp) machines.assume(await setHook(client, machine, true));
        }
        const surveyed = masterMachines(machines.list());
        const membership = await survey(surveyed, sources);
        for (const master of membership.masters.filter(({ deleted }) => deleted)) {
          const machine = surveyed.find(({ metadata }) => metadata.name === master.name);
          if (machine && machines.get(keyOf(machine.metadata)))
            machines.assume(await setHook(client, machine, memberOf(master, membership.members) !== undefined));
        }
        const id = membership.members.find((member) => member.learner)?.id;
        if (id !== learner.id) learner = { id, since: Date.now() };
        const step = nextStep(membership, Date.now() - learner.since);
        const leader = membership.members.find(({ leads }) => leads);
        if (!step || !leader) return { after: periodOf(membership) };
        context.fence?.();
        await perform(step, sources.etcd, leader.address);
        log.info(`etcd: ${step.action} ${step.action === 'add' ? step.address : step.member.address}`);
        return { after: 0 };
      };
    },
  };
}

function membersCheck(sourcesFor: SourcesFor): Check {
  return {
    name: 'EtcdMembers',
    setup: (context) => {
      const sources = sourcesFor(context);
      const machines = context.watch(machinesOf(context.cache));
      return async () => {
        for (const deadline = Date.now() + ELECTION_ALLOWANCE; ; await pause(PERIOD.changing, context.signal)) {
          try {
            const membership = await survey(machines.list(), sources);
            const assessment = assess(membership);
            if (assessment.available.status || Date.now() > deadline)
              return { ...assessment, after: periodOf(membership) };
          } catch (error) {
            if (!(error instanceof NoLeader) || context.signal.aborted) throw error;
            if (Date.now() > deadline) return { ...broken('NoLeader', error.message), after: PERIOD.changing };
          }
        }
      };
    },
  };
}

/**
 * Keeps etcd's members the same as the master Machines, of which the cluster is meant to have `desired`.
 * Off a real master it has no way to etcd, and goes by what the API server says of it.
 */
export function etcdOperator({ master, ...connection }: OperatorConnection, provider: Provider, desired = 3): Operator {
  const operator = { name: 'etcd', manifests: [] };
  if (!master)
    return {
      ...operator,
      permissions: PROBE_PERMISSIONS,
      controllers: [],
      checks: [probe(READINESS, 'etcd'), backupsCheck],
    };
  const sourcesFor: SourcesFor = ({ signal }) => ({
    etcd: new EtcdClient(master.etcd, signal),
    agents: new AgentClient(connection, signal),
    address: master.address,
    provider,
    desired,
  });
  return {
    ...operator,
    permissions: MEMBER_PERMISSIONS,
    controllers: [memberController(sourcesFor)],
    checks: [membersCheck(sourcesFor), backupsCheck],
  };
}
