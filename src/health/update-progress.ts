// How far an update has got, pool by pool and node by node.
import { MINUTE } from '../system/duration.ts';
import { groupBy } from '../system/group-by.ts';
import { holds } from './finding.ts';
import { isDegraded } from './rules/pools.ts';
import type { Situation } from './situation.ts';
import type { NodeFact, PoolFact } from './snapshot.ts';

export type NodeStage =
  'degraded' | 'draining' | 'updating' | 'rebooting' | 'paused' | 'pending' | 'updated' | 'unknown';

export interface PoolProgress {
  readonly pool: PoolFact;
  readonly updated: number;
  readonly total: number;
  readonly nodes: readonly { readonly node: NodeFact; readonly stage: NodeStage }[];
}

/** The machine-config operator reports its new version well within this of the last pool's finishing. */
const REPORTING = 5 * MINUTE;

/** Pools are the last to hear of an update, and until then they call themselves Updated. */
function awaitsRelease(pool: PoolFact, { version, snapshot: { operators, pools }, clock }: Situation): boolean {
  const [latest, previous] = version?.history ?? [];
  if (!latest || !previous || latest.complete || !holds(pool, 'Updated')) return false;
  if (operators.find(({ name }) => name === 'machine-config')?.version === latest.version) return false;
  const since = pool.conditions.Updated?.since;
  const untouched = since !== undefined && 'at' in since && since.at < (latest.started ?? 0);
  return (
    untouched || pools.every((one) => holds(one, 'Updated') && clock.over(one.conditions.Updated?.since, REPORTING))
  );
}

function stageOf(node: NodeFact, pool: PoolFact, outdated: boolean): NodeStage {
  if (isDegraded(node)) return 'degraded';
  // A new node is given a configuration to run before it has any.
  if (node.updating && node.config) return node.draining ? 'draining' : holds(node, 'Ready') ? 'updating' : 'rebooting';
  if (!node.whole || !pool.whole) return holds(pool, 'Updated') ? 'updated' : 'unknown';
  if (!outdated && node.config === pool.config) return 'updated';
  return pool.paused ? 'paused' : 'pending';
}

export function poolProgress(situation: Situation): PoolProgress[] {
  const { pools, nodes } = situation.snapshot;
  const members = groupBy(nodes, ({ pool, role }) => pool ?? role);
  return pools.map((pool) => {
    const outdated = awaitsRelease(pool, situation);
    const staged = (members.get(pool.name) ?? []).map((node) => ({ node, stage: stageOf(node, pool, outdated) }));
    const total = pool.machines ?? staged.length;
    // A pool's own counts lag behind its nodes, so they serve only where some nodes are not shown.
    const allShown = staged.length >= total && staged.every(({ stage }) => stage !== 'unknown');
    return allShown
      ? { pool, nodes: staged, total: staged.length, updated: staged.filter(({ stage }) => stage === 'updated').length }
      : { pool, nodes: staged, total, updated: outdated ? 0 : (pool.updated ?? 0) };
  });
}
