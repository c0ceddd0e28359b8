import pMap from 'p-map';
import { findCondition } from '../../api/conditions.ts';
import type { Node, Pod } from '../../api/core.ts';
import { controllerOf, keyOf } from '../../api/meta.ts';
import { Nodes, Pods } from '../../api/resources.ts';
import { isMasterNode } from '../../api/roles.ts';
import { isStatus } from '../../kube/api-error.ts';
import { type Client, pathOf } from '../../kube/client.ts';
import type { Informer } from '../../kube/informer.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { may, type Permission } from './permissions.ts';

export const DRAIN_PERMISSIONS: readonly Permission[] = [
  may(['patch'], Nodes),
  may(['list'], Pods),
  may(['create'], Pods, { subresource: 'eviction' }),
];

export type DrainState =
  | { readonly done: true }
  | { readonly done: false; readonly reason: 'Draining' | 'DrainBlocked'; readonly message: string };

/** A DaemonSet would put its pod straight back, and a mirror pod is not the API's to end. */
function belongsToNode(pod: Pod): boolean {
  return controllerOf(pod)?.kind === 'DaemonSet' || 'kubernetes.io/config.mirror' in (pod.metadata.annotations ?? {});
}

/** Asks for one pod's eviction, which honours disruption budgets, and gives the reason if it is refused. */
async function evict(client: Client, { metadata: { name, namespace, uid } }: Pod): Promise<string | undefined> {
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  try {
    await client.request('POST', pathOf(Pods, { name, namespace }, 'eviction'), { body });
    return undefined;
  } catch (error) {
    if (isStatus(error, 404, 409)) return undefined;
    if (isStatus(error, 403, 429, 500)) return `pod ${namespace}/${name}: ${messageOf(error)}`;
    throw error;
  }
}

/** Eviction can only be retried, not watched. The pace slows as the drain goes on. */
export function drainRetry(elapsed: number): number {
  return Math.min(5 * SECOND, Math.max(100, elapsed / 10));
}

/** Takes one step of a drain: cordons the Node and evicts its pods. */
export async function drain(
  client: Client,
  nodes: Informer<Node>,
  node: Node,
  poweredOff: boolean,
): Promise<DrainState> {
  const { name } = node.metadata;
  if (!node.spec?.unschedulable) {
    const other = isMasterNode(node)
      ? nodes.list().find((peer) => isMasterNode(peer) && peer.spec?.unschedulable)
      : undefined;
    if (other)
      return {
        done: false,
        reason: 'DrainBlocked',
        message: `masters drain one at a time, and ${other.metadata.name} is cordoned`,
      };
    nodes.assume(await client.patch(Nodes, { name }, { spec: { unschedulable: true } }));
  }
  return evictPods(client, node, poweredOff);
}

/**
 * Takes one step of emptying a cordoned Node. `poweredOff` and an unreachable Node mean
 * that no kubelet will confirm that a pod has ended, so that is not waited for.
 */
export async function evictPods(client: Client, node: Node, poweredOff = false): Promise<DrainState> {
  const { items } = await client.list(Pods, { fieldSelector: `spec.nodeName=${node.metadata.name}` });
  const pods = items.filter((pod) => !belongsToNode(pod));
  const running = pods.filter((pod) => !pod.metadata.deletionTimestamp);
  const refusals = (await pMap(running, (pod) => evict(client, pod), { concurrency: 8 })).filter(
    (refusal) => refusal !== undefined,
  );
  if (refusals.length > 0)
    return { done: false, reason: 'DrainBlocked', message: `cannot evict ${refusals.slice(0, 5).join('; ')}` };

  const unreachable = poweredOff || findCondition(node.status?.conditions, 'Ready')?.status === 'Unknown';
  if (pods.length === 0 || unreachable) return { done: true };
  return {
    done: false,
    reason: 'Draining',
    message: `waiting for pods to end: ${pods
      .slice(0, 5)
      .map((pod) => keyOf(pod.metadata))
      .join(', ')}`,
  };
}
