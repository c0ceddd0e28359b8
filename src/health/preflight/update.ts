// Whether an update of a running cluster can be expected to finish.
import { Label } from '../../api/names.ts';
import { MASTER_TAINT } from '../../api/roles.ts';
import { groupBy } from '../../system/group-by.ts';
import { citeAll, type Finding, refs, target, type Urgency } from '../finding.ts';
import { examine, NO_EVIDENCE } from '../judge.ts';
import type { Report } from '../report.ts';
import type { JudgeOptions, Situation } from '../situation.ts';
import type { Snapshot } from '../snapshot.ts';
import { list, subject } from '../wording.ts';
import { drainFindings } from './budgets.ts';
import type { Candidate, ClusterState, Workload } from './facts.ts';
import { currentVersion, hopFindings } from './hop.ts';
import { findMisfits, isConditionTaint } from './placement.ts';
import { placementFindings } from './placement-findings.ts';
import { preflightReport } from './report.ts';
import { parseVersion, sameMinor } from './versions.ts';

interface Hop {
  /** The cluster is already on its way to the target. */
  readonly resuming: boolean;
  /** It leaves the minor version, or might. */
  readonly minor: boolean;
}

/** What passes by itself on a cluster at rest, but is no state to start an update from. */
const UNSETTLED =
  /^(NodeNotReady|NodeSilent|MachinePoweredOff|MastersMissing|InstallIncomplete|UpdateInProgress|VersionFailing|Operator(Unavailable|Degraded|NotReporting))$/;

const DEFAULT_PLACEMENTS = new Map<string, Pick<Workload, 'name' | 'pod'>>([
  ['console', { name: 'console', pod: { nodeSelector: { [Label.master]: '' }, tolerations: [MASTER_TAINT] } }],
  ['ingress', { name: 'router-default', pod: { nodeSelector: { [Label.worker]: '' } } }],
]);

/** The health rules ask whether the cluster needs somebody now. An update asks more of it. */
function urgencyBefore({ code, urgency, objects }: Finding, { resuming, minor }: Hop, { pools }: Snapshot): Urgency {
  // An earlier refusal is what this very check decides anew.
  if (code === 'ReleaseRefused') return 'note';
  if (code === 'PoolPaused')
    return pools.find(({ name }) => name === objects[0]?.name)?.machines === 0 ? 'note' : 'act';
  if (resuming) return urgency;
  if (code === 'NotUpgradeable' || code === 'PoolUpdating') return minor ? 'act' : urgency;
  return urgency === 'wait' && UNSETTLED.test(code) ? 'act' : urgency;
}

/** OpenShift counts a cordoned node against its pool's maxUnavailable. Slipway updates it, and leaves it cordoned. */
function cordonedPoolFindings({ snapshot: { pools, nodes }, ours, phase }: Situation): Finding[] {
  if (ours || phase === 'updating') return [];
  const parked = groupBy(
    nodes.filter(({ cordoned, updating }) => cordoned && !updating),
    ({ pool, role }) => pool ?? role,
  );
  return pools.flatMap((pool): Finding[] => {
    const own = parked.get(pool.name);
    if (!own || own.length < (pool.maxUnavailable ?? 1)) return [];
    return [
      {
        code: 'PoolWouldStall',
        urgency: 'act',
        message: `Pool ${pool.name} could update no node, because ${subject('node', own, 'is|are')} cordoned`,
        remedy: `Raise the pool's maxUnavailable, or run: oc adm uncordon ${target(own[0])}`,
        objects: [...refs('Node', own), ...refs('MachineConfigPool', [pool])],
        evidence: citeAll(own, ({ name }) => `${name} is unschedulable`),
        needs: ['code:NodesUnschedulable'],
      },
    ];
  });
}

/** The workloads whose defaults stand in where the input has their operator, but not their Deployment. */
function assumedWorkloads({ snapshot: { operators, nodes }, workloads, live }: ClusterState): Workload[] {
  // A hosted control plane has no masters among its nodes, and other defaults.
  if (live || !nodes.some(({ role }) => role === 'master')) return [];
  return operators.flatMap(({ name, source }) => {
    const namespace = `openshift-${name}`;
    const defaults = DEFAULT_PLACEMENTS.get(name);
    if (!defaults || workloads.some((workload) => workload.namespace === namespace)) return [];
    return [{ ...defaults, kind: 'Deployment', namespace, replicas: 1, source }];
  });
}

/** A node that is away for its own update comes back. */
function onceBack(nodes: readonly Candidate[], snapshot: Snapshot): Candidate[] {
  const away = new Set(snapshot.nodes.filter(({ updating }) => updating).map(({ name }) => name));
  return nodes.map((node) =>
    away.has(node.name)
      ? { ...node, cordoned: false, taints: node.taints.filter((taint) => !isConditionTaint(taint)) }
      : node,
  );
}

function showsEveryNode({ snapshot, nodes }: ClusterState): boolean {
  return snapshot.listed.has('Node') && nodes.length > 0 && nodes.length === snapshot.nodes.length;
}

function workloadFindings(state: ClusterState): Finding[] {
  const { snapshot, nodes, pods } = state;
  if (!showsEveryNode(state)) return [];
  const workloads = [...state.workloads, ...assumedWorkloads(state)].map((workload) =>
    // The pods that it has to be near may be there, for all that the input shows.
    pods.length > 0 ? workload : { ...workload, pod: { ...workload.pod, affinity: [] } },
  );
  return placementFindings(findMisfits(workloads, onceBack(nodes, snapshot), pods));
}

function uncheckedFor(state: ClusterState, situation: Situation, to: string | undefined): string[] {
  const { snapshot, workloads, pods, budgets, live } = state;
  const assumed = assumedWorkloads(state).map(({ name }) => name);
  const gaps: [missing: boolean, what: string][] = [
    [to === undefined, 'The version hop: name the target with --to. A minor update was assumed'],
    [to !== undefined && !currentVersion(situation), "The version hop: the cluster's version is not shown"],
    [!showsEveryNode(state), 'Where workloads can run: that needs every Node (oc get nodes -o yaml)'],
    [!live && workloads.length === 0, 'Deployments (oc get deploy -A -o yaml)'],
    [assumed.length > 0, `The settings of ${list(assumed)}: the defaults were assumed`],
    [
      !live && workloads.length > 0 && pods.length === 0,
      'Pods (oc get pods -A -o yaml): every node was taken to be empty',
    ],
    [!live && budgets.length === 0, 'PodDisruptionBudgets (oc get pdb -A -o yaml)'],
    [
      !live && budgets.length > 0,
      'PodDisruptionBudgets in namespaces that the input leaves out (oc get pdb -A -o yaml)',
    ],
    [!situation.ours && snapshot.pools.length === 0, 'MachineConfigPools (oc get mcp)'],
  ];
  return snapshot.unreachable ? [] : gaps.filter(([missing]) => missing).map(([, what]) => what);
}

function hopOf(situation: Situation, to: string | undefined): Hop & { readonly clear: string } {
  const [from, goal] = [currentVersion(situation), parseVersion(to ?? '')];
  const there = from !== undefined && from.text === goal?.text;
  const ends = `${from ? ` from ${from.text}` : ''}${goal ? ` to ${goal.text}` : ''}`;
  const state = situation.phase === 'updating' ? 'on its way to' : 'at';
  return {
    resuming: there && situation.phase === 'updating',
    minor: !(from && goal && sameMinor(from, goal)),
    clear: there ? `The cluster is already ${state} ${from.text}` : `Nothing stands in the way of an update${ends}`,
  };
}

/** Says what would stop an update to the version `to` or, without one, to the next minor version. */
export function preflightUpdate(state: ClusterState, to: string | undefined, options: JudgeOptions = {}): Report {
  const { snapshot, updates } = state;
  const { report, situation, findings } = examine(snapshot, options);
  if (report.causes[0]?.code === NO_EVIDENCE.code) return report;
  const hop = hopOf(situation, to);
  // OpenShift does not drain the only node of a cluster.
  const drains = situation.ours || !showsEveryNode(state) || snapshot.nodes.length > 1;
  const neverDrained = drains ? drainFindings(state) : [];
  const health = findings
    .filter(({ code }) => code !== 'BudgetAllowsNoDisruption' || neverDrained.length === 0)
    .map((finding) => ({ ...finding, urgency: urgencyBefore(finding, hop, snapshot) }));
  const all = [
    ...(to === undefined ? [] : hopFindings(to, situation, updates)),
    ...workloadFindings(state),
    ...neverDrained,
    ...cordonedPoolFindings(situation),
    ...health,
  ];
  return preflightReport(all, {
    clear: hop.clear,
    unchecked: [...uncheckedFor(state, situation, to), ...report.unchecked],
    suffix: snapshot.nodes.some(({ bootedAs }) => bootedAs === 'simulated') ? ' (simulated nodes)' : '',
  });
}
