import type { Node } from '../../api/core.ts';
import { annotationOf, Config } from '../../api/node-updates.ts';
import { Nodes } from '../../api/resources.ts';
import { isMasterNode } from '../../api/roles.ts';
import { type AnnotationChanges, annotate } from '../../kube/annotate.ts';
import type { Controller, Outcome } from '../../kube/controller.ts';
import { formatDuration, HOUR, MINUTE } from '../../system/duration.ts';
import { type DrainState, drain, drainRetry } from '../runtime/drain.ts';

/** On a Node that the update cordoned. One that was cordoned already stays so. */
const CORDONED = 'slipway.io/cordoned-for-update';
const DRAIN_STARTED = 'slipway.io/drain-started';

/** A budget often refuses until a replacement is ready, and a pod may be slow to end. Past these, someone must act. */
const PATIENCE = { DrainBlocked: 10 * MINUTE, Draining: HOUR };

function waitingOn(state: DrainState & { done: false }, elapsed: number): AnnotationChanges {
  const patience = PATIENCE[state.reason];
  if (elapsed > patience) {
    const reason = `failed to drain node in ${formatDuration(patience)}: ${state.message}`;
    return { [Config.state]: 'Degraded', [Config.reason]: reason };
  }
  const isNews = state.reason === 'DrainBlocked' || elapsed > MINUTE;
  return isNews ? { [Config.reason]: `unable to drain node yet: ${state.message}` } : {};
}

/** Serves the hosts' requests to be drained and uncordoned, which their own credentials would not allow. */
export const drainController: Controller = {
  name: 'Drains',
  concurrency: 16,
  setup: ({ client, cache, watch }) => {
    const nodes = watch(cache.informer(Nodes));

    async function evacuate(node: Node, request: string): Promise<Outcome> {
      const served = { [Config.appliedDrain]: request, [DRAIN_STARTED]: null };
      // What runs on the only master has nowhere else to go, and outlives a restart of the kubelet.
      const isAlone = isMasterNode(node) && nodes.list().filter(isMasterNode).length === 1;
      const started = annotationOf(node, DRAIN_STARTED);
      if (isAlone || !started) {
        await annotate(client, nodes, node, isAlone ? served : { [DRAIN_STARTED]: new Date().toISOString() });
        return undefined;
      }
      const state = await drain(client, nodes, node, false, { [CORDONED]: 'true' });
      const elapsed = Date.now() - Date.parse(started);
      const changes: AnnotationChanges = state.done
        ? { ...served, [Config.state]: 'Working', [Config.reason]: null }
        : waitingOn(state, elapsed);
      const latest = nodes.get(node.metadata.name);
      const isNew = Object.entries(changes).some(([key, value]) => (annotationOf(node, key) ?? null) !== value);
      if (latest && isNew && annotationOf(latest, Config.desiredDrain) === request)
        await annotate(client, nodes, latest, changes);
      return state.done ? undefined : { after: drainRetry(elapsed) };
    }

    return async (name) => {
      const node = nodes.get(name);
      const request = node && annotationOf(node, Config.desiredDrain);
      if (!node || !request || request === annotationOf(node, Config.appliedDrain)) return undefined;
      if (request.startsWith('drain-')) return evacuate(node, request);
      const served = { [Config.appliedDrain]: request, [CORDONED]: null, [DRAIN_STARTED]: null };
      await annotate(client, nodes, node, served, annotationOf(node, CORDONED) ? { unschedulable: null } : undefined);
      return undefined;
    };
  },
};
