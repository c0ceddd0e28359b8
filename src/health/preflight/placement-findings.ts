import { isMasterNode } from '../../api/roles.ts';
import { selectorText } from '../../api/selector.ts';
import { groupBy } from '../../system/group-by.ts';
import { cite, citeAll, type Finding, type Impact, refs, target } from '../finding.ts';
import { operatorOfPod } from '../operator-graph.ts';
import type { Sourced } from '../snapshot.ts';
import { count, excerpt, list } from '../wording.ts';
import type { Candidate, Workload } from './facts.ts';
import type { Misfit, Obstacle } from './placement.ts';

interface Explanation {
  readonly because: string;
  readonly remedy: string;
}

/** What people miss first, so these are named first. */
const PROMINENT = /^(web)?console$|^router|registry$/;

function named(nodes: readonly Candidate[], verb: string): string {
  const [one, many] = verb.split('|');
  const noun = nodes.every((node) => isMasterNode({ metadata: node })) ? 'master' : 'node';
  const names = list(nodes.map(({ name }) => name));
  return nodes.length === 1 ? `${noun} ${names} ${one}` : `${noun}s ${names} ${many}`;
}

/** One line of an inventory can cordon many hosts. */
export function cordonSettings(nodes: readonly Candidate[]): Sourced[] {
  const settings = nodes.flatMap(({ cordonSetting }) => cordonSetting ?? []);
  return [...groupBy(settings, ({ source }) => source).values()].map(([first]) => first);
}

export function removeCordonSettings(nodes: readonly Candidate[]): string {
  const places = list(cordonSettings(nodes).map(({ source }) => source));
  return `Remove openshift_schedulable=false from the inventory (${places}), so that ${named(nodes, 'is|are')} schedulable.`;
}

function explainCordon({ nodes }: Misfit, first: string): Explanation {
  const [setting] = cordonSettings(nodes);
  if (!setting) {
    return {
      because: named(nodes, 'is cordoned|are cordoned'),
      remedy: `Uncordon them, starting with: oc adm uncordon ${first}`,
    };
  }
  return {
    because: `${named(nodes, 'is|are')} unschedulable: ${setting.source} has ${setting.quote}`,
    remedy: removeCordonSettings(nodes),
  };
}

function explainSelector({ workload: { pod, selectorRemedy } }: Misfit): Explanation {
  const labels = pod.nodeTerms ? '' : selectorText({ matchLabels: pod.nodeSelector });
  return {
    because: labels ? `no node is labelled ${excerpt(labels)}` : 'no node matches the node selector and affinity',
    remedy: selectorRemedy ?? 'Label a node, or correct the selector. Compare it with: oc get nodes --show-labels',
  };
}

/** `first` is the first of the nodes, as a word for a command. */
const EXPLANATIONS: Readonly<Record<Obstacle, (misfit: Misfit, first: string) => Explanation>> = {
  cordon: explainCordon,
  selector: explainSelector,
  condition: ({ nodes, details }, first) => ({
    because: `${named(nodes, 'is|are')} not fit for pods: ${list(details)}`,
    remedy: `Bring them back to health: oc describe node ${first}`,
  }),
  resources: ({ nodes, details }, first) => ({
    because: `${named(nodes, 'has|have')} no room: too little is left of ${list(details)}`,
    remedy: `Add a node, or make them larger. See what is taken: oc describe node ${first}`,
  }),
  taint: ({ nodes, details }, first) => ({
    because: `${named(nodes, 'has|have')} a taint that is not tolerated: ${list(details)}`,
    remedy: `Remove the taint, add a toleration or add a node: oc describe node ${first}`,
  }),
  ports: ({ nodes, workload }) => ({
    because: `the host ports are taken: ${named(nodes, 'has|have')} them in use`,
    remedy: workload.selectorRemedy ?? 'Add a suitable node, or lower the replicas.',
  }),
  affinity: ({ nodes }) => ({
    because: `of pod affinity or anti-affinity: ${named(nodes, 'is|are')} ruled out`,
    remedy: 'Add a suitable node, or lower the replicas.',
  }),
  spread: ({ nodes }) => ({
    because: `of a topology spread constraint: ${named(nodes, 'is|are')} ruled out`,
    remedy: 'Add a node where there are fewest, or give the nodes the label that the constraint names.',
  }),
};

function isBlocking({ workload, placed }: Misfit): boolean {
  return placed === 0 || !workload.tolerant;
}

function impactsOf(workload: Workload): Impact[] {
  const operator = operatorOfPod(workload);
  return operator ? [`placement:${operator}`, `pods:${operator}`] : [];
}

function findingFor(group: readonly [Misfit, ...Misfit[]]): Finding {
  const [first] = group;
  const { obstacle, nodes } = first;
  const workloads = group.map(({ workload }) => workload);
  const { because, remedy } = EXPLANATIONS[obstacle](first, target(nodes[0] ?? { name: '' }));
  const names = list([...new Set(workloads.map(({ name }) => name))]);
  const fate = group.every(({ placed }) => placed === 0) ? 'No node' : 'Too few nodes';
  const settings = obstacle === 'cordon' ? cordonSettings(nodes) : [];
  return {
    code: obstacle === 'cordon' ? 'NodesUnschedulable' : 'WorkloadFitsNoNode',
    urgency: isBlocking(first) ? 'act' : 'note',
    message: `${fate} can run ${names}, because ${because}`,
    remedy,
    objects: obstacle === 'selector' ? workloads.flatMap((one) => refs(one.kind, [one])) : refs('Node', nodes),
    symptoms: workloads.flatMap((one) => refs(one.kind, [one])),
    evidence: [
      ...citeAll(settings, () => ''),
      ...citeAll(obstacle === 'cordon' && settings.length === 0 ? nodes : [], ({ name }) => `${name} is unschedulable`),
      ...group
        .slice(0, 3)
        .map(({ workload, placed }) =>
          cite(workload, `${workload.name}: there is room for ${placed} of ${count(workload.replicas, 'pod')}`),
        ),
    ],
    breaks: ['placement', ...workloads.flatMap(impactsOf)],
    needs: obstacle === 'condition' ? ['node', 'master', 'workers'] : obstacle === 'selector' ? ['workers'] : [],
  };
}

/** One finding for all the workloads that the same thing is in the way of. */
export function placementFindings(misfits: readonly Misfit[]): Finding[] {
  const prominence = ({ workload }: Misfit): number => Number(PROMINENT.test(workload.name));
  const groups = groupBy(
    misfits.toSorted((a, b) => prominence(b) - prominence(a)),
    (misfit) => `${isBlocking(misfit)} ${EXPLANATIONS[misfit.obstacle](misfit, '').because}`,
  );
  return [...groups.values()].map(findingFor);
}
