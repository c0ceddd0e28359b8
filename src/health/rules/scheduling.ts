// Pods of the platform that fit no node, and why.
import { HOUR } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Census } from '../census.ts';
import { citeAll, type Finding, holds, type Impact, refs, target } from '../finding.ts';
import { type Misfit, misfitsIn } from '../misfits.ts';
import type { Situation } from '../situation.ts';
import { explained, list, subject } from '../wording.ts';
import { podUrgency } from './pods.ts';

interface Obstacle {
  readonly pattern: RegExp;
  readonly because: string;
  readonly remedy: string;
  readonly needs: readonly Impact[];
  /** The cordoned Nodes are what to act on. */
  readonly cordon?: true;
}

/** A node counts under the first filter that it fails, so the reason furthest along is the one to act on. */
const OBSTACLES: readonly Obstacle[] = [
  {
    pattern: /PersistentVolumeClaim|volume/i,
    because: 'a volume is not available',
    remedy: 'Check the claim and its storage class: oc get pvc -A',
    needs: [],
  },
  {
    pattern: /Insufficient|Too many pods/,
    because: 'the nodes are full',
    remedy: 'Add nodes, or make them larger. See what is taken: oc describe nodes',
    needs: ['workers'],
  },
  {
    pattern: /uninitialized/,
    because: 'the cloud controller has not initialised the nodes',
    remedy: 'Read its log: oc get pods -n openshift-cloud-controller-manager',
    needs: [],
  },
  {
    pattern: /not-ready|unreachable|not ready|NotReady|pressure/,
    because: 'nodes are not Ready',
    remedy: 'Find them: oc get nodes',
    needs: ['node', 'network', 'master'],
  },
  {
    pattern: /[Uu]nschedulable/,
    because: 'the nodes that suit it are unschedulable',
    remedy: 'Find the cordoned nodes with oc get nodes, then: oc adm uncordon NODE',
    needs: ['drain', 'pools', 'node'],
    cordon: true,
  },
  {
    pattern: /anti-affinity|free ports|PodFitsHostPorts|topology spread/,
    because: 'there are fewer suitable nodes than replicas',
    remedy: 'Add a node, or lower the replicas: oc get nodes',
    needs: ['workers', 'node'],
  },
  {
    pattern: /./,
    because: 'no node has the labels or lacks the taints that it needs',
    remedy: 'Compare its node selector and tolerations with: oc get nodes --show-labels',
    needs: ['workers'],
  },
];

const NO_WORKERS_REMEDY =
  'Find out where the workers stopped: oc get machines,csr -A. For a cluster without workers, make the masters schedulable.';

/** Every node turned the pod away for the same reason: that it is a master. */
function onlyMasters({ reasons, operator }: Misfit): boolean {
  if (/^no nodes available/.test(reasons)) return true;
  const [, all, first, why = ''] = /^0\/(\d+) nodes are available: (\d+) (.*)/.exec(reasons) ?? [];
  if (all === undefined || all !== first) return false;
  // The router selects workers, and older schedulers do not name the taint.
  const routerOnThree =
    operator === 'ingress' && Number(all) <= 3 && /didn't match.*selector|had taints that/.test(why);
  return routerOnThree || /taint.*node-role.kubernetes.io\/(master|control-plane)/.test(why);
}

/** Without an obstacle, the pods have no workers to run on. */
function misfitFinding(
  obstacle: Obstacle | undefined,
  group: readonly [Misfit, ...Misfit[]],
  situation: Situation,
): Finding {
  const pods = group.flatMap(({ pod }) => pod ?? []);
  const operators = [...new Set(group.flatMap(({ operator }) => operator ?? []))];
  const whose = operators.length > 0 ? ` of ${list(operators)}` : '';
  const urgencies = group.map(({ pod, operator }) => podUrgency({ ...pod, operator }, 'stuck', situation));
  const breaks: Impact[] = ['placement', ...operators.map((name): Impact => `pods:${name}`)];
  const needs: Impact[] = [...operators.map((name): Impact => `placement:${name}`), 'bootstrap'];
  const common = {
    urgency: (['act', 'wait'] as const).find((urgency) => urgencies.includes(urgency)) ?? 'note',
    evidence: citeAll(group.slice(0, 3), ({ reasons }) => reasons),
  } as const;
  if (!obstacle) {
    return {
      ...common,
      code: 'NoWorkers',
      message: explained(`There is no worker to run the pods${whose}`, group[0].reasons, group[0].context),
      remedy: NO_WORKERS_REMEDY,
      objects: refs('Pod', pods),
      breaks: [...breaks, 'workers'],
      needs: [...needs, 'joining', 'missing-workers'],
    };
  }
  const cordoned = obstacle.cordon ? situation.snapshot.nodes.filter((node) => node.cordoned) : [];
  const who = pods.length > 0 ? subject('Pod', pods, 'fits|fit', whose) : `A pod${whose} fits`;
  return {
    ...common,
    code: 'PodUnschedulable',
    message: explained(`${who} no node, because ${obstacle.because}`, group[0].reasons, group[0].context),
    remedy: cordoned[0] ? `Unless it is being updated: oc adm uncordon ${target(cordoned[0])}` : obstacle.remedy,
    objects: [...refs('Node', cordoned), ...refs('Pod', pods)],
    breaks,
    needs: [...needs, ...obstacle.needs],
  };
}

/** Whether anything is known to lack a worker. Where a table of Nodes is all there is, that is taken for granted. */
function wantsWorkers({ snapshot: { operators, pods, nodes, run, listed } }: Situation): boolean {
  const onWorkers = operators.filter(({ name }) => /^(ingress|console|authentication|monitoring)$/.test(name));
  const tableAlone = operators.length === 0 && (nodes.length > 0 ? !nodes[0]?.whole : !listed.has('Machine'));
  return (
    tableAlone ||
    run?.outcome === 'failed' ||
    onWorkers.some((operator) => holds(operator, 'Available', 'False')) ||
    pods.some(({ status, whole }) => status === 'Pending' && !whole)
  );
}

function noWorkersListed(situation: Situation, census: Census): Finding[] {
  const { nodes, listed } = situation.snapshot;
  const none = listed.has('Node') && nodes.every(({ runsWorkloads }) => runsWorkloads === false);
  if (!none || census.workers.wanted === 0 || !wantsWorkers(situation)) return [];
  return [
    {
      code: 'NoWorkers',
      urgency: nodes.some(({ created }) => situation.clock.over(created, HOUR)) ? 'act' : 'wait',
      message: nodes.length > 0 ? 'No worker has joined, and the masters take no ordinary pods' : 'No Node has joined',
      remedy: NO_WORKERS_REMEDY,
      objects: [],
      evidence: citeAll(nodes, ({ name }) => `${name} is a master`),
      breaks: ['workers'],
      needs: ['joining', 'workers', 'bootstrap'],
    },
  ];
}

export function schedulingFindings(situation: Situation, census: Census): Finding[] {
  const groups = groupBy(misfitsIn(situation), (misfit) =>
    onlyMasters(misfit) ? undefined : OBSTACLES.find(({ pattern }) => pattern.test(misfit.reasons)),
  );
  const findings = [...groups].map(([obstacle, group]) => misfitFinding(obstacle, group, situation));
  return [...findings, ...noWorkersListed(situation, census)];
}
