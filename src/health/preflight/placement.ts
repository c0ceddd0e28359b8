// Whether a workload's pods will all find a node and, if not, what is in the way.
import { matches } from '../../api/selector.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Candidate, Demands, Resident, Workload } from './facts.ts';
import { CORDON_TAINT, repellingTaints, selects, tolerates } from './node-fit.ts';
import {
  apartFromOthers,
  evenlySpread,
  nearItsPeers,
  type NodeTest,
  type Occupancy,
  portsFree,
  shortages,
} from './pod-fit.ts';

/** A platform's workloads have a few replicas. Of one with more, this many are tried. */
const MAX_REPLICAS = 100;

/** In the order in which they are blamed: a node that is merely cordoned is nearer to a cure than an unsuitable one. */
const OBSTACLES = ['cordon', 'condition', 'resources', 'ports', 'affinity', 'spread', 'taint', 'selector'] as const;
export type Obstacle = (typeof OBSTACLES)[number];

export interface Misfit {
  readonly workload: Workload;
  /** How many of its pods do fit. */
  readonly placed: number;
  readonly obstacle: Obstacle;
  /** The nodes that the obstacle closes to it. */
  readonly nodes: readonly Candidate[];
  /** The resources that those nodes lack, or their taints. */
  readonly details: readonly string[];
}

/** Kubernetes sets these taints itself, for a node that is cordoned, not Ready or under pressure. */
export function isConditionTaint({ key }: { key: string }): boolean {
  return key.startsWith('node.kubernetes.io/');
}

/** Gives what keeps the pod off a node, if anything does. */
function obstaclesFor(pod: Demands, occupancy: Occupancy): (node: Candidate) => Obstacle | undefined {
  const filters: [Obstacle, NodeTest][] = [
    ['selector', (node) => selects(pod, node)],
    ['taint', (node) => repellingTaints(pod, node).every(isConditionTaint)],
    ['condition', (node) => repellingTaints(pod, node).every(({ key }) => key === CORDON_TAINT.key)],
    ['cordon', (node) => !node.cordoned || tolerates(pod, CORDON_TAINT)],
    ['resources', (node) => shortages(pod, node, occupancy).length === 0],
    ['ports', portsFree(pod, occupancy)],
    ['affinity', nearItsPeers(pod, occupancy)],
    ['affinity', apartFromOthers(pod, occupancy)],
    ['spread', evenlySpread(pod, occupancy)],
  ];
  return (node) => filters.find(([, passes]) => !passes(node))?.[0];
}

function explain(workload: Workload, placed: number, occupancy: Occupancy): Misfit {
  const { pod } = workload;
  const closed = groupBy(occupancy.keys(), obstaclesFor(pod, occupancy));
  const obstacle = OBSTACLES.find((candidate) => closed.has(candidate)) ?? 'selector';
  const nodes = closed.get(obstacle) ?? [];
  const details = nodes.flatMap((node) =>
    obstacle === 'resources' ? shortages(pod, node, occupancy) : repellingTaints(pod, node).map(({ key }) => key),
  );
  return {
    workload,
    placed,
    obstacle,
    nodes,
    details: [...new Set(details)].filter((key) => key !== CORDON_TAINT.key),
  };
}

function isOwnPod({ namespace, selector }: Workload, pod: Resident): boolean {
  return selector !== undefined && pod.namespace === namespace && matches(selector, pod.labels);
}

/** Places each workload's pods afresh, as a rollout does, among all the other pods as they are. */
export function findMisfits(
  workloads: readonly Workload[],
  nodes: readonly Candidate[],
  pods: readonly Resident[] = [],
): Misfit[] {
  const residents = groupBy(pods, ({ node }) => node);
  return workloads.flatMap((workload) => {
    const others = (node: Candidate): Demands[] =>
      residents.get(node.name)?.filter((pod) => !isOwnPod(workload, pod)) ?? [];
    const occupancy = new Map(nodes.map((node) => [node, others(node)]));
    for (let placed = 0; placed < Math.min(workload.replicas, MAX_REPLICAS); placed++) {
      const obstacleAt = obstaclesFor(workload.pod, occupancy);
      const node = nodes.find((candidate) => obstacleAt(candidate) === undefined);
      if (!node) return [explain(workload, placed, occupancy)];
      occupancy.get(node)?.push(workload.pod);
    }
    return [];
  });
}
