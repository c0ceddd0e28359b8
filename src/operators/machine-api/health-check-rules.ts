import { findCondition } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import type { Machine, MachineHealthCheck } from '../../api/machine.ts';
import { parseDuration } from '../../system/duration.ts';

type Spec = NonNullable<MachineHealthCheck['spec']>;

/** Why a Machine does not count as healthy, and from when that is reason enough to replace it. */
export interface Ailment {
  readonly why: string;
  readonly dueAt: number;
}

export function ailmentOf(
  machine: Machine,
  node: Node | undefined,
  { unhealthyConditions = [], nodeStartupTimeout = '10m' }: Spec,
): Ailment | undefined {
  const { metadata, status } = machine;
  if (metadata.deletionTimestamp) return { why: 'it is being deleted', dueAt: Infinity };
  if (status?.phase === 'Failed') return { why: 'it has failed', dueAt: 0 };
  if (!status?.nodeRef) {
    const allowed = parseDuration(nodeStartupTimeout) || Infinity;
    return {
      why: `it has had no Node for ${nodeStartupTimeout}`,
      dueAt: Date.parse(metadata.creationTimestamp ?? '') + allowed,
    };
  }
  if (!node) return { why: 'its Node is gone', dueAt: 0 };
  const matched = unhealthyConditions.flatMap(({ type, status: unhealthy, timeout }) => {
    const condition = findCondition(node.status?.conditions, type);
    if (condition?.status !== unhealthy) return [];
    const dueAt = Date.parse(condition.lastTransitionTime ?? '') + (parseDuration(timeout) ?? 0);
    return { why: `its Node has had ${type}=${unhealthy} for ${timeout}`, dueAt };
  });
  return matched.sort((a, b) => a.dueAt - b.dueAt)[0];
}

/** Percentages round down. */
export function unhealthyLimit({ maxUnhealthy = '100%' }: Spec, machines: number): number {
  const amount = Number.parseInt(String(maxUnhealthy), 10);
  return Math.max(0, String(maxUnhealthy).endsWith('%') ? Math.floor((machines * amount) / 100) : amount);
}
