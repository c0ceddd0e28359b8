import { holds } from '../../health/finding.ts';
import type { Situation } from '../../health/situation.ts';
import { type NodeStage, type PoolProgress, poolProgress } from '../../health/update-progress.ts';
import { excerpt } from '../../health/wording.ts';
import type { Mark, NodeRow, PoolRow, Upgrade } from './picture.ts';
import { type Standings, worstFirst } from './standings.ts';

const STAGES: Readonly<Record<NodeStage, Mark>> = {
  degraded: { tone: 'bad', text: 'Degraded' },
  draining: { tone: 'waiting', text: 'Draining' },
  updating: { tone: 'waiting', text: 'Updating' },
  rebooting: { tone: 'waiting', text: 'Rebooting' },
  paused: { tone: 'idle', text: 'Paused' },
  pending: { tone: 'idle', text: 'Pending' },
  unknown: { tone: 'idle', text: 'Not shown' },
  updated: { tone: 'good', text: 'Updated' },
};

function nodeRow({ node, stage }: PoolProgress['nodes'][number], standings: Standings): NodeRow {
  const { tone, text } = STAGES[stage];
  const remarks = [holds(node, 'Ready') ? [] : 'Not Ready', node.cordoned ? 'Cordoned' : []].flat().join(', ');
  const message = node.configReason ? excerpt(node.configReason) : remarks;
  return { name: node.name, stage: text, message, ...standings.beside(tone, 'Node', node.name) };
}

function poolState({ pool, updated, total, nodes }: PoolProgress): Mark {
  if (pool.degraded || holds(pool, 'Degraded') || nodes.some(({ stage }) => stage === 'degraded'))
    return STAGES.degraded;
  if (pool.paused) return STAGES.paused;
  if (holds(pool, 'Updating')) return STAGES.updating;
  return updated < total ? STAGES.pending : STAGES.updated;
}

function poolRow(progress: PoolProgress, standings: Standings): PoolRow {
  const { pool, updated, total, nodes } = progress;
  const { tone, text } = poolState(progress);
  const rows = worstFirst(nodes.map((node) => nodeRow(node, standings)));
  return {
    name: pool.name,
    state: text,
    done: updated,
    total,
    nodes: rows,
    ...standings.beside(tone, 'MachineConfigPool', pool.name),
  };
}

function stateOf({ phase, version }: Situation, pools: readonly PoolRow[]): Mark {
  const target = version?.desired;
  if (phase === 'installing') return { tone: 'waiting', text: `Installing ${target ?? ''}`.trim() };
  if (phase === 'updating') return { tone: 'waiting', text: target ? `Updating to ${target}` : 'Updating' };
  if (!target) return STAGES.unknown;
  const behind = pools.filter(({ done, total }) => done < total);
  if (behind.length === 0) return { tone: 'good', text: target };
  return {
    tone: behind.some(({ tone }) => tone === 'bad') ? 'bad' : 'waiting',
    text: `${target}, with nodes to update`,
  };
}

export function upgradeOf(situation: Situation, standings: Standings): Upgrade {
  const { version, snapshot } = situation;
  const pools = poolProgress(situation).map((progress) => poolRow(progress, standings));
  const state = stateOf(situation, pools);
  const standing = standings.beside(state.tone, 'ClusterVersion', version?.name);
  const behind = snapshot.operators.filter((operator) => operator.version !== version?.desired);
  const message = version?.conditions.Progressing?.message;
  return {
    state: { ...state, tone: standing.tone },
    cause: standing.cause,
    target: version?.desired,
    message: message && excerpt(message),
    operators: { done: snapshot.operators.length - behind.length, total: snapshot.operators.length },
    waitingFor: behind.map(({ name }) => name).sort(),
    pools,
    history: version?.history ?? [],
  };
}
