// The scheduler's filters that depend on other pods. Each surveys the cluster once, and gives a test for a node.
import { matches } from '../../api/selector.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Candidate, Demands, HostPort, PodTerm } from './facts.ts';
import { repellingTaints, selects } from './node-fit.ts';

/** Every node, with the pods on it. */
export type Occupancy = ReadonlyMap<Candidate, readonly Demands[]>;
export type NodeTest = (node: Candidate) => boolean;

function isMeant({ labelSelector, namespaces }: PodTerm, pod: Demands): boolean {
  return (
    labelSelector !== undefined &&
    (namespaces?.includes(pod.namespace ?? '') ?? true) &&
    matches(labelSelector, pod.labels)
  );
}

/** How many of the pods are in each place, which is a value of the node label `key`. */
function countByPlace(occupancy: Occupancy, key: string, counts: (pod: Demands) => boolean): Map<string, number> {
  const totals = new Map<string, number>();
  for (const [{ labels }, pods] of occupancy) {
    const place = labels[key];
    if (place !== undefined) totals.set(place, (totals.get(place) ?? 0) + pods.filter(counts).length);
  }
  return totals;
}

function countAt(totals: ReadonlyMap<string, number>, key: string, { labels }: Candidate): number | undefined {
  const place = labels[key];
  return place === undefined ? undefined : (totals.get(place) ?? 0);
}

/** Pods of a lower priority are evicted to make room, so only the others are in the way. */
function isRival(pod: Demands, other: Demands): boolean {
  return (other.priority ?? 0) >= (pod.priority ?? 0);
}

function rivalsOf(pod: Demands, pods: readonly Demands[] = []): Demands[] {
  return pods.filter((other) => isRival(pod, other));
}

/** The resources of which the node has too little left. */
export function shortages(pod: Demands, node: Candidate, occupancy: Occupancy): string[] {
  const { allocatable } = node;
  if (!allocatable) return [];
  const rivals = rivalsOf(pod, occupancy.get(node));
  const taken = (resource: string): number =>
    rivals.reduce((sum, { requests }) => sum + (requests?.get(resource) ?? 0), 0);
  return [...(pod.requests ?? [])]
    .filter(([resource, amount]) => amount > 0 && amount + taken(resource) > (allocatable.get(resource) ?? 0))
    .map(([resource]) => resource);
}

function clash(a: HostPort, b: HostPort): boolean {
  return a.port === b.port && a.protocol === b.protocol && (!a.address || !b.address || a.address === b.address);
}

export function portsFree(pod: Demands, occupancy: Occupancy): NodeTest {
  return (node) =>
    (pod.hostPorts ?? []).every((wanted) =>
      rivalsOf(pod, occupancy.get(node)).every(({ hostPorts = [] }) => !hostPorts.some((used) => clash(wanted, used))),
    );
}

/** Only a pod that matches every term counts. The first of some pods that want each other may go anywhere. */
export function nearItsPeers(pod: Demands, occupancy: Occupancy): NodeTest {
  const { affinity = [] } = pod;
  const isPeer = (other: Demands): boolean => affinity.every((term) => isMeant(term, other));
  const surveys = affinity.map(({ topologyKey: key }) => ({ key, totals: countByPlace(occupancy, key, isPeer) }));
  const isFirst = isPeer(pod) && surveys.every(({ totals }) => ![...totals.values()].some(Boolean));
  return (node) => surveys.every(({ key, totals }) => (countAt(totals, key, node) ?? -1) >= (isFirst ? 0 : 1));
}

function avoids({ antiAffinity }: Demands, other: Demands): boolean {
  return antiAffinity?.some((term) => isMeant(term, other)) ?? false;
}

/** The node labels in whose places the pod will not meet the other. */
function keysAvoiding({ antiAffinity = [] }: Demands, other: Demands): string[] {
  return antiAffinity.filter((term) => isMeant(term, other)).map(({ topologyKey }) => topologyKey);
}

/** Anti-affinity binds both ways. A pod of a lower priority gives way, but only on the very node that is being tried. */
export function apartFromOthers(pod: Demands, occupancy: Occupancy): NodeTest {
  const conflicts = [...occupancy].flatMap(([node, others]) =>
    others
      .filter((other) => avoids(pod, other) || avoids(other, pod))
      .flatMap((other) =>
        [...keysAvoiding(pod, other), ...keysAvoiding(other, pod)].map((key) => ({
          node,
          other,
          place: `${key}=${node.labels[key]}`,
        })),
      ),
  );
  const byPlace = groupBy(conflicts, ({ place }) => place);
  return (candidate) =>
    Object.entries(candidate.labels)
      .flatMap(([key, value]) => byPlace.get(`${key}=${value}`) ?? [])
      .every(({ node, other }) => node === candidate && !isRival(pod, other));
}

export function evenlySpread(pod: Demands, occupancy: Occupancy): NodeTest {
  const { spread = [] } = pod;
  const tests = spread.map((constraint): NodeTest => {
    const { topologyKey, maxSkew, minDomains = 1, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
    const counted = [...occupancy].filter(
      ([node]) =>
        spread.every((each) => each.topologyKey in node.labels) &&
        (nodeAffinityPolicy === 'Ignore' || selects(pod, node)) &&
        (nodeTaintsPolicy !== 'Honor' || repellingTaints(pod, node).length === 0),
    );
    const totals = countByPlace(new Map(counted), topologyKey, (other) => isMeant(constraint, other));
    const fewest = totals.size < minDomains ? 0 : Math.min(...totals.values());
    const itself = isMeant(constraint, pod) ? 1 : 0;
    return (node) => (countAt(totals, topologyKey, node) ?? Number.POSITIVE_INFINITY) + itself - fewest <= maxSkew;
  });
  return (node) => tests.every((test) => test(node));
}
