// OpenShift 3 runs its console on the masters, and its router and registry on the nodes labelled infra.
import { citeAll, type Finding, type Impact, refs } from '../finding.ts';
import { type Misfit, misfitsIn } from '../misfits.ts';
import { operatorOfPod } from '../operator-graph.ts';
import type { Situation } from '../situation.ts';
import type { Fact, InventoryHostFact, Snapshot } from '../snapshot.ts';
import { explained, list } from '../wording.ts';

interface Stuck {
  readonly pods: readonly { name: string }[];
  readonly misfits: readonly Misfit[];
}

function stuckPods(names: RegExp, { pods }: Snapshot, all: readonly Misfit[]): Stuck {
  const misfits = all.filter(({ pod }) => pod && names.test(pod.name));
  const pending = pods.filter(({ name, status }) => status === 'Pending' && names.test(name));
  return { misfits, pods: [...pending, ...misfits.flatMap(({ pod }) => pod ?? [])] };
}

/** The Node's own state counts for more than what the inventory asks. */
function allClosed(hosts: readonly InventoryHostFact[], { nodes }: Snapshot): boolean {
  const cordoned = new Map(nodes.map((node) => [node.name, node.cordoned]));
  return hosts.length > 0 && hosts.every(({ name, schedulable }) => cordoned.get(name) ?? schedulable === false);
}

function aboutPods({ pods }: Stuck): Pick<Finding, 'urgency' | 'symptoms' | 'breaks'> {
  const breaks = pods.map(operatorOfPod).flatMap((operator): Impact[] => [`pods:${operator}`, `placement:${operator}`]);
  return { urgency: 'act', symptoms: refs('Pod', pods), breaks };
}

function unschedulable(what: string, where: string, hosts: readonly Fact[], stuck: Stuck): Finding {
  const namesOf = (things: readonly { name: string }[]): string => list([...new Set(things.map(({ name }) => name))]);
  const detail = hosts.length > 0 ? `${namesOf(stuck.pods)} can run only on ${namesOf(hosts)}` : namesOf(stuck.pods);
  return {
    ...aboutPods(stuck),
    code: 'NodesUnschedulable',
    message: explained(`The ${what} pod fits no node, because the ${where} are unschedulable`, detail),
    remedy: `Remove openshift_schedulable=false from the ${where} in the inventory (before 3.9, set it to true), and run the playbook again. For now: oc adm manage-node NODE --schedulable`,
    objects: refs('Node', hosts),
    evidence: [...citeAll(stuck.misfits.slice(0, 1), ({ reasons }) => reasons), ...citeAll(hosts, ({ name }) => name)],
  };
}

function consoleFindings(snapshot: Snapshot, misfits: readonly Misfit[]): Finding[] {
  const stuck = stuckPods(/^webconsole-/, snapshot, misfits);
  const masters = snapshot.inventory.filter(({ master }) => master);
  const saidSo = stuck.misfits.some(({ reasons }) => /[Uu]nschedulable/.test(reasons));
  if (stuck.pods.length === 0 || !(saidSo || allClosed(masters, snapshot))) return [];
  const hosts = masters.length > 0 ? masters : snapshot.nodes.filter(({ cordoned }) => cordoned);
  return [unschedulable('console', 'masters', hosts, stuck)];
}

function infraFindings(snapshot: Snapshot, misfits: readonly Misfit[]): Finding[] {
  const stuck = stuckPods(/^(router|docker-registry)-\d/, snapshot, misfits);
  const nodes = snapshot.inventory.filter(({ node }) => node);
  const infra = nodes.filter((host) => host.infra);
  if (stuck.pods.length === 0 || nodes.length === 0) return [];
  if (infra.length > 0)
    return allClosed(infra, snapshot) ? [unschedulable('router or registry', 'infra nodes', infra, stuck)] : [];
  return [
    {
      ...aboutPods(stuck),
      code: 'NoInfraNodes',
      message: 'The router or registry pod fits no node, because no node is labelled infra',
      remedy: 'Label a schedulable node, in the inventory too: oc label node NODE region=infra',
      objects: [],
      evidence: citeAll(nodes, ({ name }) => name),
    },
  ];
}

export function openshift3Findings(situation: Situation): Finding[] {
  const misfits = misfitsIn(situation);
  return [...consoleFindings(situation.snapshot, misfits), ...infraFindings(situation.snapshot, misfits)];
}
