import { type Condition, findCondition, isTrue } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import type { Machine } from '../../api/machine.ts';
import { MACHINE_FINALIZER } from '../../api/machine-state.ts';
import { Nodes } from '../../api/resources.ts';
import type { Outcome } from '../../kube/controller.ts';
import { recordEvent } from '../../kube/events.ts';
import { SECOND } from '../../system/duration.ts';
import { drain, drainRetry } from '../runtime/drain.ts';
import { findLink } from './link.ts';
import { amend, hookCondition, type MachineContext, met, report, unmet } from './machine-pass.ts';

const SKIP_DRAIN = 'machine.openshift.io/exclude-node-draining';

async function drainCondition(context: MachineContext, machine: Machine, node: Node | undefined): Promise<Condition> {
  if (!machine.status?.nodeRef || SKIP_DRAIN in (machine.metadata.annotations ?? {}))
    return met('Drained', 'Node drain skipped');
  const drainable = hookCondition(machine, 'Drainable');
  if (drainable.status !== 'True') return { ...drainable, type: 'Drained' };
  const instance = await context.provider.find(machine);
  const state = node
    ? await drain(context.client, context.nodes, node, instance?.state !== 'running')
    : { done: true as const };
  return state.done ? met('Drained', 'Drain finished successfully') : unmet('Drained', state.reason, state.message);
}

/** Takes a deleted Machine apart: preDrain hooks, drain, preTerminate hooks, instance, Node, finalizer. */
export async function decommission(context: MachineContext, deleted: Machine): Promise<Outcome> {
  const { client, provider, nodes, machines } = context;
  const { finalizers = [] } = deleted.metadata;
  if (!finalizers.includes(MACHINE_FINALIZER)) return undefined;

  const { node } = findLink(deleted, nodes, machines);
  const before = findCondition(deleted.status?.conditions, 'Drained');
  const drained = before?.status === 'True' ? before : await drainCondition(context, deleted, node);
  const machine = await report(context, deleted, { phase: 'Deleting' }, [drained]);
  if (drained.status !== 'True') {
    if (drained.reason !== 'Draining' && drained.message !== before?.message) {
      recordEvent(context, machine, { type: 'Warning', reason: 'DrainBlocked', message: drained.message ?? '' });
    }
    const elapsed = Date.now() - Date.parse(machine.metadata.deletionTimestamp ?? '');
    return drained.reason === 'HookPresent' ? undefined : { after: drainRetry(elapsed) };
  }
  if (!isTrue(machine.status?.conditions, 'Terminable')) return undefined;

  if (!(await provider.delete(machine))) return { after: 5 * SECOND };
  if (node) await client.delete(Nodes, node.metadata);
  await amend(context, machine, { metadata: { finalizers: finalizers.filter((name) => name !== MACHINE_FINALIZER) } });
  return undefined;
}
