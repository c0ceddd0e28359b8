// Pods of the platform that fit no node, and why.
import { MINUTE } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Census } from '../census.ts';
import { cite, citeAll, type Finding, holds, type Impact, refs, target } from '../finding.ts';
import { operatorOfPod } from '../operator-graph.ts';
import type { Situation } from '../situation.ts';
import type { Fact, Sourced } from '../snapshot.ts';
import { explained, list, subject } from '../wording.ts';
import { podUrgency } from './pods.ts';

export const NO_FIT =
  /0\/\d+ nodes are available:? ?.*?(?=\.? preemption:|\. Pod \\*"|\. Make sure|\n|$)|[Nn]o nodes (?:are )?available (?:to schedule pods|that match all of the (?:following )?predicates.*)|failed to fit in any node.*/;

interface Misfit extends Sourced {
  readonly pod?: Pick<Fact, 'name' | 'namespace' | 'created' | 'whole'>;
  readonly operator?: string;
  readonly reasons: string;
}

interface Obstacle {
  readonly pattern: RegExp;
  readonly because: string;
  readonly remedy: string;
  readonly needs: readonly Impact[];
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

function misfitsIn(situation: Situation): Misfit[] {
  const { pods, operators } = situation.snapshot;
  const byName = new Map(pods.map((pod) => [pod.name, pod]));
  const said = [
    ...pods.map((pod) => ({ ...pod, text: pod.message, pod, operator: undefined })),
    ...situation.messages.map((message) => {
      const about = message.about?.kind === 'Pod' ? message.about : undefined;
      return { ...message, pod: about && (byName.get(about.name) ?? about), operator: undefined };
    }),
    ...operators.flatMap((operator) =>
      Object.values(operator.conditions).map((condition) => ({
        ...operator,
        ...condition,
        text: condition?.message,
        pod: undefined,
        operator: operator.name,
      })),
    ),
  ];
  return said.flatMap(({ text = '', source, quote, ...about }): Misfit[] => {
    const reasons = NO_FIT.exec(text)?.[0];
    if (!reasons) return [];
    const quoted = /[Pp]od \\*"([\w.-]+)\\*" cannot be scheduled/.exec(text)?.[1];
    const pod = about.pod ?? (quoted ? { name: quoted } : undefined);
    return [{ source, quote, reasons, pod, operator: about.operator ?? (pod && operatorOfPod(pod)) }];
  });
}

function onlyMasters({ reasons, operator }: Misfit): boolean {
  const [, all, first, why = ''] = /^0\/(\d+) nodes are available: (\d+) (.*)/.exec(reasons) ?? [];
  const forWorkers =
    operator === 'ingress' &&
    Number(all) <= 3 &&
    /didn't match.*selector|had taints that/.test(why) &&
    !/, \d/.test(why);
  return (
    /^no nodes available/.test(reasons) ||
    (all === first && (forWorkers || /taint.*node-role.kubernetes.io\/(master|control-plane)/.test(why)))
  );
}

/** OpenShift 3 runs its console on the masters, and its router and registry on the nodes labelled infra. */
function inventoryFinding({ snapshot }: Situation, misfits: readonly Misfit[]): Finding[] {
  const stuck = [
    ...snapshot.pods.filter(({ status }) => status === 'Pending'),
    ...misfits.flatMap(({ pod }) => pod ?? []),
  ];
  const nodes = new Map(snapshot.nodes.map((node) => [node.name, node]));
  const placements = [
    {
      pods: /^webconsole-/,
      what: 'The console pod',
      where: 'the masters',
      hosts: snapshot.inventory.filter(({ master }) => master),
    },
    {
      pods: /^(router|docker-registry)-\d/,
      what: 'The router or registry pod',
      where: 'the infra nodes',
      hosts: snapshot.inventory.filter(({ infra }) => infra),
    },
  ];
  return placements.flatMap(({ pods, what, where, hosts }): Finding[] => {
    const waiting = stuck.filter(({ name }) => pods.test(name));
    const own = misfits.filter(({ pod }) => pod && pods.test(pod.name));
    const cordoned = where === 'the masters' && own.some(({ reasons }) => /[Uu]nschedulable/.test(reasons));
    const closed = hosts.every(({ name, schedulable }) => nodes.get(name)?.cordoned ?? schedulable === false);
    const shown = hosts.length > 0 || (where !== 'the masters' && snapshot.inventory.some(({ node }) => node));
    if (waiting.length === 0 || !(cordoned || (shown && closed))) return [];
    const named: readonly Fact[] = hosts.length > 0 ? hosts : snapshot.nodes.filter((node) => node.cordoned);
    const missing = hosts.length === 0 && !cordoned;
    return [
      {
        code: missing ? 'NoInfraNodes' : 'NodesUnschedulable',
        urgency: 'act',
        message: explained(
          `${what} fits no node, because ${missing ? 'no node is labelled infra' : `${where} are unschedulable`}`,
          [list([...new Set(waiting.map(({ name }) => name))]), missing ? '' : list(named.map(({ name }) => name))]
            .filter(Boolean)
            .join(' can run only on '),
        ),
        remedy: missing
          ? 'Label a schedulable node, in the inventory too: oc label node NODE region=infra'
          : `Remove openshift_schedulable=false from ${where} in the inventory (before 3.9, set it to true), and run the playbook again. For now: oc adm manage-node NODE --schedulable`,
        objects: missing ? [] : refs('Node', named),
        symptoms: refs('Pod', waiting),
        evidence: [
          ...citeAll(own.slice(0, 1), ({ reasons }) => reasons),
          ...citeAll(missing ? snapshot.inventory : named, ({ name }) => name),
        ],
        breaks: waiting.flatMap((pod): Impact[] => [`pods:${operatorOfPod(pod)}`, `placement:${operatorOfPod(pod)}`]),
      },
    ];
  });
}

/** Nodes are listed, none of them takes ordinary pods, and something is waiting for one that does. */
function noWorkersListed({ snapshot }: Situation, census: Census): Finding[] {
  const { nodes, operators, listed, run, pods } = snapshot;
  const wanting = operators.some(
    (one) => /^(ingress|console|authentication|monitoring)$/.test(one.name) && !holds(one, 'Available'),
  );
  const needed =
    wanting || run?.outcome === 'failed' || pods.some(({ status }) => status === 'Pending') || operators.length === 0;
  if (
    !listed.has('Node') ||
    nodes.some(({ runsWorkloads }) => runsWorkloads !== false) ||
    !needed ||
    census.workers.wanted === 0
  )
    return [];
  if (nodes.length === 0 && listed.has('Machine')) return [];
  return [
    {
      code: 'NoWorkers',
      urgency:
        nodes.length > 0 && nodes.every(({ created }) => created && 'ago' in created && created.ago > 60 * MINUTE)
          ? 'act'
          : 'wait',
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
  const misfits = misfitsIn(situation);
  const groups = groupBy(misfits, (misfit) =>
    onlyMasters(misfit) ? undefined : OBSTACLES.find(({ pattern }) => pattern.test(misfit.reasons)),
  );
  const findings = [...groups].map(([obstacle, group]): Finding => {
    const pods = group.flatMap(({ pod }) => pod ?? []);
    const operators = [...new Set(group.flatMap(({ operator }) => operator ?? []))];
    const whose = operators.length > 0 ? ` of ${list(operators)}` : '';
    const urgencies = group.map(({ pod, operator }) => podUrgency({ ...pod, operator }, 'stuck', situation));
    const cordoned =
      obstacle?.pattern.test('unschedulable') && obstacle.needs.includes('drain')
        ? situation.snapshot.nodes.filter((node) => node.cordoned)
        : [];
    const headline = obstacle
      ? `${pods.length > 0 ? subject('Pod', pods, 'fits|fit', whose) : `A pod${whose} fits`} no node, because ${obstacle.because}`
      : `There is no worker to run the pods${whose}`;
    return {
      code: obstacle ? 'PodUnschedulable' : 'NoWorkers',
      urgency: (['act', 'wait'] as const).find((urgency) => urgencies.includes(urgency)) ?? 'note',
      message: explained(headline, group[0].reasons),
      remedy: cordoned[0]
        ? `Unless it is being updated: oc adm uncordon ${target(cordoned[0])}`
        : (obstacle?.remedy ?? NO_WORKERS_REMEDY),
      objects: [...refs('Node', cordoned), ...refs('Pod', pods)],
      evidence: group.slice(0, 3).map((misfit) => cite(misfit, misfit.reasons)),
      breaks: [
        ...(obstacle ? [] : (['workers'] as const)),
        'placement',
        ...operators.map((name): Impact => `pods:${name}`),
      ],
      needs: [
        ...operators.map((name): Impact => `placement:${name}`),
        'bootstrap',
        ...(obstacle?.needs ?? ['joining']),
        ...(obstacle ? [] : (['missing-workers'] as const)),
      ],
    };
  });
  return [...inventoryFinding(situation, misfits), ...findings, ...noWorkersListed(situation, census)];
}
