import type { Node } from '../../api/core.ts';
import { annotationOf, Config } from '../../api/node-updates.ts';
import { Nodes } from '../../api/resources.ts';
import { isMasterNode } from '../../api/roles.ts';
import { type AnnotationChanges, annotate } from '../../kube/annotate.ts';
import type { Controller, Outcome } from '../../kube/controller.ts';
import { formatDuration, HOUR, MINUTE } from '../../system/duration.ts';
import { type DrainState, drainRetry, evictPods } from '../runtime/drain.ts';

/** On a Node that the update cordoned. One that was cordoned already stays so. */
const CORDONED = 'slipway.io/cordoned-for-update';
const DRAIN_STARTED = 'slipway.io/drain-started';

/** A budget often refuses until a replacement is ready, and a pod may be slow to end. Past these, someone must act. */
const PATIENCE = { DrainBlocked: 10 * MINUTE, Draining: HOUR };

/** An evicted pod may have nowhere to go, so that its budget never recovers. */
function cordonsBeside(node: Node, nodes: readonly Node[]): string {
  const parked = nodes.filter(
    (other) =>
      other.metadata.name !== node.metadata.name && other.spec?.unschedulable && !annotationOf(other, CORDONED),
  );
  const names = parked.slice(0, 3).map(({ metadata }) => metadata.name);
  return names.length > 0 ? ` Cordoned by hand, and so taking no pods: ${names.join(', ')}` : '';
}

function waitingOn(state: DrainState & { done: false }, elapsed: number, cordons: string): AnnotationChanges {
  const patience = PATIENCE[state.reason];
  const why = state.reason === 'DrainBlocked' ? state.message + cordons : state.message;
  if (elapsed > patience)
    return {
      [Config.state]: 'Degraded',
      [Config.reason]: `failed to drain node in ${formatDuration(patience)}: ${why}`,
    };
  const isNews = state.reason === 'DrainBlocked' || elapsed > MINUTE;
  return isNews ? { [Config.reason]: `unable to drain node yet: ${why}` } : {};
}

/** Serves the hosts' requests to be drained and uncordoned, which their own credentials would not allow. */
export const drainController: Controller = {
  name: 'Drains',
  concurrency: 16,
  setup: ({ client, cache, watch }) => {
    const nodes = watch(cache.informer(Nodes));

    async function evacuate(node: Node, request: string): Promise<Outcome> {
      const started = annotationOf(node, DRAIN_STARTED);
      if (!started || !node.spec?.unschedulable) {
        const cordon: AnnotationChanges = node.spec?.unschedulable ? {} : { [CORDONED]: 'true' };
        const marks = { ...cordon, [DRAIN_STARTED]: started ?? new Date().toISOString() };
        await annotate(client, nodes, node, marks, { unschedulable: true });
        return undefined;
      }
      const state = await evictPods(client, node);
      const elapsed = Date.now() - Date.parse(started);
      const changes: AnnotationChanges = state.done
        ? { [Config.appliedDrain]: request, [DRAIN_STARTED]: null, [Config.state]: 'Working', [Config.reason]: null }
        : waitingOn(state, elapsed, cordonsBeside(node, nodes.list()));
      if (Object.entries(changes).some(([key, value]) => (annotationOf(node, key) ?? null) !== value))
        await annotate(client, nodes, node, changes);
      return state.done ? undefined : { after: drainRetry(elapsed) };
    }

    return async (name) => {
      const node = nodes.get(name);
      const request = node && annotationOf(node, Config.desiredDrain);
      if (!node || !request || request === annotationOf(node, Config.appliedDrain)) return undefined;
      // What runs on the only master has nowhere else to go, and outlives a restart of the kubelet.
      const isAlone = isMasterNode(node) && nodes.list().filter(isMasterNode).length === 1;
      if (request.startsWith('drain-') && !isAlone) return evacuate(node, request);
      const served = { [Config.appliedDrain]: request, [CORDONED]: null, [DRAIN_STARTED]: null };
      await annotate(client, nodes, node, served, annotationOf(node, CORDONED) ? { unschedulable: null } : undefined);
      return undefined;
    };
  },
};
