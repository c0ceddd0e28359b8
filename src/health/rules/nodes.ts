import { HOUR } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Census, NodeTrouble } from '../census.ts';
import {
  citeAll,
  citeCondition,
  EVIDENCE_SHOWN,
  type Finding,
  holds,
  type Impact,
  refs,
  target,
  type Urgency,
} from '../finding.ts';
import { GRACE } from '../grace.ts';
import { operatorOfPod } from '../operator-graph.ts';
import { recognise } from '../signatures/recognise.ts';
import type { Situation } from '../situation.ts';
import type { NodeFact } from '../snapshot.ts';
import { updateIsYoung } from './version.ts';
import { explained, list, subject } from '../wording.ts';

const REBOOT = GRACE.unplanned;
/** Long enough for a first start, or for a bare-metal host to reboot into a new operating system. */
const SLOW_START = GRACE.planned;

const PRESSURES = ['DiskPressure', 'MemoryPressure', 'PIDPressure', 'OutOfDisk', 'NetworkUnavailable'];

const TROUBLES: Readonly<Record<NodeTrouble, { code: string; verb: string; remedy: string; needs: Impact[] }>> = {
  'not-ready': {
    code: 'NodeNotReady',
    verb: 'is not Ready|are not Ready',
    remedy: 'Check that the host is on and that its kubelet runs and reaches the API.',
    needs: ['network', 'joining', 'code:EtcdQuorumAtRisk'],
  },
  silent: {
    code: 'NodeSilent',
    verb: 'has not been heard from since the restart|have not been heard from since the restart',
    remedy: 'Check that the host has started.',
    needs: [],
  },
  'not-serving': {
    code: 'NodeNotServing',
    verb: 'has no serving certificate yet|have no serving certificate yet',
    remedy: 'Logs and exec fail without one. Look for its request with oc get csr.',
    needs: [],
  },
};

function urgencyOf(node: NodeFact, trouble: NodeTrouble, situation: Situation): Urgency {
  const { clock, phase, snapshot } = situation;
  const since = node.conditions.Ready?.since;
  if (trouble === 'silent' || clock.within(node.created, trouble === 'not-ready' ? SLOW_START / 2 : REBOOT))
    return 'wait';
  if (trouble === 'not-serving') return 'act';
  // Kubelets of two versions show that an update began, but not that it is still going on.
  const young = situation.version
    ? updateIsYoung(situation)
    : snapshot.pools.some((pool) => holds(pool, 'Updating') && !holds(pool, 'Degraded'));
  const rebooting = node.updating || (node.cordoned && phase === 'updating' && young);
  return (rebooting ? !clock.over(since, SLOW_START) : clock.within(since, REBOOT)) ? 'wait' : 'act';
}

function troubleFindings(situation: Situation, census: Census): Finding[] {
  const troubled = [...census.troubles]
    .filter(([node]) => ['linked', 'no-link', undefined].includes(census.placementOf.get(node)?.step))
    .map(([node, trouble]) => ({ node, trouble, urgency: urgencyOf(node, trouble, situation) }));
  return [...groupBy(troubled, ({ trouble, urgency }) => `${trouble} ${urgency}`).values()].map((group) => {
    const [{ node: first, trouble, urgency }] = group;
    const { code, verb, remedy, needs } = TROUBLES[trouble];
    const nodes = group.map(({ node }) => node);
    const machines = nodes.flatMap((node) => census.placementOf.get(node)?.machine ?? []);
    const others = machines.map(({ name }) => name).filter((name) => !nodes.some((node) => node.name === name));
    const said =
      trouble === 'not-ready' ? nodes.map(({ conditions }) => conditions.Ready?.message).find(Boolean) : undefined;
    const known = recognise(said)?.signature;
    return {
      code,
      urgency,
      message: explained(
        subject('Node', nodes, verb) + (others.length > 0 ? ` (Machine ${list(others.sort())})` : ''),
        said,
      ),
      remedy: `${known?.remedy ?? remedy} Details: oc describe node ${target(first)}`,
      objects: [...refs('Node', nodes), ...refs('Machine', machines)],
      evidence: nodes.slice(0, EVIDENCE_SHOWN).map((node) => citeCondition(node, 'Ready')),
      breaks: ['node', ...census.lossOf(nodes)],
      needs,
    };
  });
}

/** One master may reboot in peace. A majority gets no grace at all. */
function quorumFindings({ snapshot, phase }: Situation, census: Census): Finding[] {
  const members = snapshot.etcdMembers;
  const failing = members.filter(({ healthy }) => !healthy);
  const remedy =
    'Bring the hosts back. If they are lost for good, restore etcd from a backup on a master that is left.';
  if (failing.length > 0) {
    const lost = members.length >= 3 && failing.length * 2 >= members.length;
    return [
      {
        code: lost ? 'EtcdQuorumLost' : 'EtcdMemberUnhealthy',
        urgency: 'act',
        message:
          subject('etcd member', failing, 'is unhealthy|are unhealthy') + (lost ? ', so etcd has no quorum' : ''),
        remedy: lost
          ? remedy
          : 'Repair or replace the member before another fails: oc get pods -n openshift-etcd -o wide',
        objects: refs('EtcdMember', failing),
        evidence: citeAll(failing, ({ name }) => `${name} is unhealthy`),
        breaks: lost ? ['api', 'master', 'operator:etcd'] : ['operator:etcd'],
        needs: lost ? [] : ['master'],
      },
    ];
  }
  // Simulated masters share one etcd, which does not stop with them.
  const masters = snapshot.nodes.filter(({ role, bootedAs }) => role === 'master' && bootedAs !== 'simulated');
  const down = masters.filter((node) => census.troubles.get(node) === 'not-ready');
  if (phase === 'installing' || masters.length < 3 || down.length * 2 < masters.length) return [];
  if (down.every(({ created, whole }) => !whole && created && 'ago' in created && created.ago < SLOW_START)) return [];
  return [
    {
      code: 'EtcdQuorumAtRisk',
      urgency: 'act',
      message: `${down.length} of ${masters.length} masters are not Ready, more than etcd's quorum can spare: ${list(down.map(({ name }) => name))}`,
      remedy: `After a long shutdown, look for Pending requests first: oc get csr. ${remedy}`,
      objects: refs('Node', down),
      evidence: down.slice(0, EVIDENCE_SHOWN).map((node) => citeCondition(node, 'Ready')),
      breaks: ['api', 'master'],
      needs: ['network', 'joining'],
    },
  ];
}

function pressureFindings({ snapshot }: Situation, census: Census): Finding[] {
  return PRESSURES.flatMap((type): Finding[] => {
    const nodes = snapshot.nodes.filter((node) => holds(node, type) && !census.troubles.has(node));
    const [first] = nodes;
    if (!first) return [];
    return [
      {
        code: 'NodeUnderPressure',
        urgency: 'act',
        message: explained(subject('Node', nodes, `has ${type}|have ${type}`), first.conditions[type]?.message),
        remedy: `Free or add what it lacks. Details: oc describe node ${target(first)}`,
        objects: refs('Node', nodes),
        evidence: nodes.slice(0, EVIDENCE_SHOWN).map((node) => citeCondition(node, type)),
        breaks: ['node'],
      },
    ];
  });
}

function cordonFindings(situation: Situation, census: Census): Finding[] {
  const { snapshot, phase, version, operatorClock } = situation;
  const nodes = snapshot.nodes.filter(
    (node) =>
      node.cordoned &&
      !node.updating &&
      !census.troubles.has(node) &&
      census.placementOf.get(node)?.step !== 'deleting',
  );
  const [first] = nodes;
  if (!first) return [];
  // A table alone does not tell a drain from a node set aside. OpenShift 3 shows no roles, and cordons its masters.
  const unexplained = snapshot.operators.length === 0 && snapshot.versions.length === 0 && snapshot.pools.length === 0;
  const draining =
    nodes.some(({ whole, runsWorkloads }) => !whole && runsWorkloads !== undefined) &&
    (unexplained || phase === 'updating');
  // Workers may finish after the control plane, but a node that is still set aside hours later is stuck.
  const skewed =
    !first.whole &&
    snapshot.pools.length === 0 &&
    new Set(snapshot.nodes.flatMap((node) => node.version ?? [])).size > 1;
  const stuck = skewed && phase === 'resting' && operatorClock.over(version?.conditions.Progressing?.since, 6 * HOUR);
  const pending = snapshot.pods.filter(({ status, node, whole }) => status === 'Pending' && !node && !whole);
  // A Pending pod does not say why, but with no other node to go to, the cordon is the reason.
  const shutOut = snapshot.nodes.every((node) => node.cordoned || node.runsWorkloads === false) ? pending : [];
  return [
    {
      code: 'NodeCordoned',
      urgency: stuck ? 'act' : draining || skewed || shutOut.length > 0 ? 'wait' : 'note',
      breaks: shutOut.flatMap((pod): Impact[] => ['placement', `pods:${operatorOfPod(pod)}`]),
      message: subject('Node', nodes, 'is cordoned and takes no new pods|are cordoned and take no new pods'),
      remedy: `If no update or maintenance is under way: oc adm uncordon ${target(first)}`,
      objects: refs('Node', nodes),
      evidence: citeAll(nodes, ({ name }) => `${name} is unschedulable`),
      needs: ['code:PoolStalled', 'drain', 'node-config'],
    },
  ];
}

export function nodeFindings(situation: Situation, census: Census): Finding[] {
  return [quorumFindings, troubleFindings, pressureFindings, cordonFindings].flatMap((rule) => rule(situation, census));
}
