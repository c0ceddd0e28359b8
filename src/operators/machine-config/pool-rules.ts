// Which nodes a pool has, which of them go next, and what its status is.
import { type Condition, isTrue, setConditions, statusOf } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import type { MachineConfigPool } from '../../api/machine-config.ts';
import {
  annotationOf,
  Config,
  Handover,
  hasFailedConfig,
  isConfigured,
  MAX_FAIL_PERCENTAGE,
} from '../../api/node-updates.ts';
import { isMasterNode } from '../../api/roles.ts';
import { matches } from '../../api/selector.ts';

const ZONE = 'topology.kubernetes.io/zone';
const SHOWN_FAILURES = 5;

/** More than one is a mistake. A node that no pool selects is a worker, or nothing would ever update it. */
export function poolsOf(node: Node, pools: readonly MachineConfigPool[]): string[] {
  if (!annotationOf(node, Handover.current('slipway'))) return [];
  if (isMasterNode(node) || annotationOf(node, Handover.current('etcd'))) return ['master'];
  const custom = pools
    .filter(({ metadata: { name } }) => name !== 'master' && name !== 'worker')
    .filter(({ spec }) => spec?.nodeSelector && matches(spec.nodeSelector, node.metadata.labels));
  return custom.length > 0 ? custom.map(({ metadata }) => metadata.name).sort() : ['worker'];
}

export interface Limits {
  readonly maxUnavailable: number;
  readonly maxFailPercentage: number;
}

/** Throws if a setting cannot be read. Masters go one at a time, however many are allowed. */
export function limitsOf(pool: MachineConfigPool, size: number): Limits {
  const [, amount, percent] = /^(\d+)(%?)$/.exec(String(pool.spec?.maxUnavailable ?? 1)) ?? [];
  if (amount === undefined) throw new Error('spec.maxUnavailable must be a count, or a share such as 20%');
  const [, share] = /^(\d\d?|100)%?$/.exec(annotationOf(pool, MAX_FAIL_PERCENTAGE) ?? '0') ?? [];
  if (share === undefined) throw new Error(`the annotation ${MAX_FAIL_PERCENTAGE} must be a number from 0 to 100`);
  const allowed = Math.max(1, Math.floor(percent ? (Number(amount) * size) / 100 : Number(amount)));
  return { maxUnavailable: pool.metadata.name === 'master' ? 1 : allowed, maxFailPercentage: Number(share) };
}

const isUp = (node: Node): boolean => isTrue(node.status?.conditions, 'Ready');
const isInService = (node: Node): boolean => isUp(node) && !node.spec?.unschedulable;
const aimOf = (node: Node): string | undefined => annotationOf(node, Config.desired);

/** A cordon by hand is a standing choice, and does not count: the pool would otherwise never move. */
function isUnavailable(node: Node): boolean {
  const isDrained = [Config.desiredDrain, Config.appliedDrain].some((key) =>
    annotationOf(node, key)?.startsWith('drain-'),
  );
  return !isUp(node) || isDrained || !(isConfigured(node) || hasFailedConfig(node));
}

/** As in Ansible, a pool stops once the failures are more than the given share of a batch. */
export function hasStopped(nodes: readonly Node[], target: string, limits: Limits): boolean {
  const failed = nodes.filter((node) => hasFailedConfig(node) && aimOf(node) === target);
  return failed.length * 100 > limits.maxFailPercentage * limits.maxUnavailable;
}

/** The nodes to aim at the target now, of those that have had a configuration before. */
export function nextNodes(nodes: readonly Node[], target: string, limits: Limits): Node[] {
  const elsewhere = nodes.filter((node) => ![undefined, target].includes(aimOf(node)));
  // One that is out of service already, or is only going back to what it has, takes nothing more away.
  const turning = elsewhere.filter(
    (node) =>
      !isConfigured(node) &&
      annotationOf(node, Config.state) !== 'Rebooting' &&
      (isUnavailable(node) || annotationOf(node, Config.current) === target),
  );
  if (hasStopped(nodes, target, limits)) return turning;
  const idle = elsewhere.filter(
    (node) => isUp(node) && (isConfigured(node) || hasFailedConfig(node)) && !turning.includes(node),
  );
  const order = (node: Node): string =>
    [Number(!hasFailedConfig(node)), node.metadata.labels?.[ZONE] ?? '~', node.metadata.creationTimestamp].join(' ') +
    node.metadata.name;
  const queue = idle.sort((a, b) => (order(a) < order(b) ? -1 : 1));
  const room = Math.max(0, limits.maxUnavailable - nodes.filter(isUnavailable).length);
  return [...turning, ...queue.slice(0, room)];
}

export interface PoolFindings {
  /** Why the pool's settings or MachineConfigs cannot be used. */
  readonly renderError?: string;
  /** A line for each node that more than one pool selects. */
  readonly disputes: readonly string[];
}

function degradedConditions(nodes: readonly Node[], { renderError, disputes }: PoolFindings): Condition[] {
  const reports = nodes
    .filter(hasFailedConfig)
    .map(
      (node) => `Node ${node.metadata.name} is reporting: ${JSON.stringify(annotationOf(node, Config.reason) ?? '')}`,
    );
  const nodeError = [...reports, ...disputes].slice(0, SHOWN_FAILURES).join(', ') || undefined;
  const condition = (type: string, message: string | undefined): Condition => ({
    type,
    status: statusOf(message !== undefined),
    message,
  });
  return [
    condition('RenderDegraded', renderError),
    condition('NodeDegraded', nodeError),
    condition('Degraded', renderError ?? nodeError),
  ];
}

export function poolStatus(
  { metadata, spec, status }: MachineConfigPool,
  nodes: readonly Node[],
  findings: PoolFindings,
  now: number,
): MachineConfigPool['status'] {
  const target = spec?.configuration?.name;
  const updated = nodes.filter((node) => isConfigured(node) && aimOf(node) === target);
  const done = target !== undefined && updated.length === nodes.length;
  const updating = target !== undefined && !done && !spec?.paused;
  const moving = spec?.paused ? `Pool is paused; will not update to ${target}` : `All nodes are updating to ${target}`;
  const conditions = [
    { type: 'Updated', status: statusOf(done), message: done ? `All nodes are updated with ${target}` : undefined },
    { type: 'Updating', status: statusOf(updating), message: done || !target ? undefined : moving },
    ...degradedConditions(nodes, findings),
  ];
  return {
    observedGeneration: metadata.generation,
    configuration: done ? spec?.configuration : status?.configuration,
    conditions: setConditions(status?.conditions, conditions, now),
    machineCount: nodes.length,
    updatedMachineCount: updated.length,
    readyMachineCount: updated.filter(isInService).length,
    unavailableMachineCount: nodes.filter(isUnavailable).length,
    degradedMachineCount: nodes.filter(hasFailedConfig).length,
  };
}
