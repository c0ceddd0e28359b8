// MachineConfigPools, and the Nodes that hold them up.
import { Config } from '../../api/node-updates.ts';
import { HOUR } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import { cite, citeAll, citeCondition, type Finding, holds, refs, target, when } from '../finding.ts';
import { namedIn, recognise } from '../signatures/recognise.ts';
import type { Situation } from '../situation.ts';
import type { NodeFact, PoolFact } from '../snapshot.ts';
import { explained, list, subject } from '../wording.ts';

const DAEMON_LOG =
  'oc logs -n openshift-machine-config-operator -l k8s-app=machine-config-daemon -c machine-config-daemon';
const DEGRADED_TYPES = ['RenderDegraded', 'NodeDegraded', 'Degraded'];

function retryAdvice(node: NodeFact): string {
  return `Correct or delete the MachineConfig, or repair the host and have it try again: oc annotate node ${target(node)} --overwrite ${Config.state}=Working`;
}

function countsOf({ name, updated = 0, machines = 0, degraded = 0 }: PoolFact): string {
  return `${name}: ${updated} of ${machines} updated, ${degraded} degraded`;
}

function progressOf({ updated, machines }: PoolFact): string {
  return updated === undefined || machines === undefined ? '' : ` at ${updated} of ${machines} nodes`;
}

export function isDegraded({ configState }: NodeFact): boolean {
  return configState === 'Degraded' || configState === 'Unreconcilable';
}

/** A Node's own word on why it cannot take its configuration. Ours say what holds a drain up before they give up on it. */
function degradedNodeFindings({ snapshot }: Situation): Finding[] {
  const held = snapshot.nodes.filter((node) => isDegraded(node) || (node.draining && node.configReason));
  const groups = groupBy(held, ({ configReason }) => recognise(configReason)?.signature);
  return [...groups].map(([known, nodes]) => {
    const pools = [...new Set(nodes.flatMap(({ pool }) => pool ?? []))];
    const where = pools.length > 0 ? ` in pool ${list(pools)}` : '';
    const budgets =
      known?.code === 'DrainBlocked' ? snapshot.budgets.filter(({ allowed, pods }) => allowed === 0 && pods !== 0) : [];
    return {
      code: known?.code ?? 'NodeConfigDegraded',
      urgency: nodes.some(isDegraded) ? 'act' : 'wait',
      message: explained(
        subject('Node', nodes, `cannot be updated${where}`),
        ...nodes.map(({ configReason }) => configReason),
      ),
      remedy:
        known?.remedy.replace('node/NAME', () => `node/${target(nodes[0])}`) ??
        (nodes[0].bootedAs ? retryAdvice(nodes[0]) : `Read the daemon's log: ${DAEMON_LOG}`),
      objects: [
        ...refs('Node', nodes),
        ...nodes.flatMap(({ configReason }) => namedIn(configReason, known)),
        ...refs('PodDisruptionBudget', budgets),
      ],
      evidence: citeAll(nodes, ({ name, configState, configReason }) =>
        [`${name} is ${configState ?? 'draining'}`, configReason ?? []].flat().join(': '),
      ),
      breaks: ['node-config', 'pools', 'node'],
    };
  });
}

function poolFinding(pool: PoolFact, nodes: readonly NodeFact[], situation: Situation): Finding | undefined {
  const about = {
    objects: refs('MachineConfigPool', [pool]),
    evidence: [cite(pool, countsOf(pool))],
    breaks: ['pools' as const],
  };
  const degraded = DEGRADED_TYPES.find((type) => holds(pool, type));
  if (degraded || pool.degraded) {
    const said = degraded && pool.conditions[degraded]?.message;
    return {
      ...about,
      code: 'PoolDegraded',
      urgency: 'act',
      message: explained(
        `Pool ${pool.name} is degraded${progressOf(pool)}`,
        said,
        ...DEGRADED_TYPES.map((type) => (holds(pool, type) ? pool.conditions[type]?.message : '')),
      ),
      remedy: recognise(said)?.signature.remedy ?? `See which node reports what: oc describe mcp ${target(pool)}`,
      evidence: said ? [citeCondition(pool, degraded)] : about.evidence,
      needs: degraded === 'RenderDegraded' ? [] : ['node-config', 'drain'],
    };
  }
  const idleAndOutdated = holds(pool, 'Updated', 'False') && holds(pool, 'Updating', 'False');
  if (pool.paused ?? idleAndOutdated) {
    const holdsBack = pool.machines !== 0 && (holds(pool, 'Updated', 'False') || situation.phase === 'updating');
    return {
      ...about,
      code: 'PoolPaused',
      urgency: holdsBack ? 'act' : 'note',
      message: `Pool ${pool.name} is paused, so its nodes will not be updated`,
      remedy: `Unless it is paused on purpose: oc patch mcp ${target(pool)} --type merge -p '{"spec":{"paused":false}}'`,
    };
  }
  if (!holds(pool, 'Updating')) return undefined;
  const allUpdated = pool.machines !== undefined && pool.updated === pool.machines;
  const parked = nodes.filter(({ cordoned, updating }) => cordoned && !(updating ?? !allUpdated));
  const moving = nodes.some(({ updating }) => updating);
  const [first] = parked;
  if (
    first &&
    !moving &&
    parked.length >= (pool.maxUnavailable ?? 1) &&
    !situation.ours &&
    !situation.clock.within(first.conditions.Ready?.since, HOUR / 12)
  ) {
    return {
      ...about,
      code: 'PoolStalled',
      urgency: 'act',
      message: `Pool ${pool.name} cannot finish updating, because ${subject('node', parked, 'is|are')} cordoned`,
      remedy: `A cordoned node counts against maxUnavailable. Run: oc adm uncordon ${target(first)}`,
      objects: [...refs('Node', parked), ...about.objects],
    };
  }
  const allowance = HOUR + ((pool.machines ?? 0) * HOUR) / 2;
  return {
    ...about,
    code: 'PoolUpdating',
    urgency: situation.clock.over(pool.conditions.Updating?.since, allowance) ? 'act' : 'wait',
    message: `Pool ${pool.name} is updating${progressOf(pool)}`,
    remedy: `Nodes drain and reboot in turn. If the count stops rising, read: ${situation.ours ? 'oc adm upgrade status' : DAEMON_LOG}`,
    needs: ['drain', 'node-config', ...when(allUpdated, 'node')],
  };
}

/** The machine-config operator says that some pool is degraded, where the pools themselves are not shown. */
function unseenPoolFindings({ snapshot }: Situation): Finding[] {
  const operator = snapshot.operators.find(({ conditions }) => conditions.Upgradeable?.reason === 'DegradedPool');
  if (!operator || snapshot.pools.length > 0) return [];
  return [
    {
      code: 'PoolDegraded',
      urgency: 'act',
      message: `Operator ${operator.name} reports a degraded pool`,
      remedy: 'See which pool, and which node reports what: oc describe mcp',
      objects: refs('ClusterOperator', [operator]),
      evidence: [citeCondition(operator, 'Upgradeable')],
      breaks: ['pools'],
      needs: ['node-config', 'drain', 'operator:machine-config'],
    },
  ];
}

/** A Node is on its way to another configuration, where its pool is not shown. */
function loneNodeFindings({ snapshot }: Situation): Finding[] {
  const nodes = snapshot.nodes.filter((node) => node.updating && !node.whole && !isDegraded(node));
  if (nodes.length === 0 || snapshot.pools.length > 0) return [];
  return [
    {
      code: 'PoolUpdating',
      urgency: 'wait',
      message: subject('Node', nodes, 'is moving to another config|are moving to another config'),
      remedy: 'See how far the pool has got: oc get mcp',
      objects: refs('Node', nodes),
      evidence: citeAll(nodes, ({ name }) => `${name} is updating`),
      needs: ['drain', 'node-config'],
    },
  ];
}

export function poolFindings(situation: Situation): Finding[] {
  const { pools, nodes } = situation.snapshot;
  const members = groupBy(nodes, ({ pool, role }) => pool ?? role);
  return [
    ...degradedNodeFindings(situation),
    ...unseenPoolFindings(situation),
    ...loneNodeFindings(situation),
    ...pools.flatMap((pool) => poolFinding(pool, members.get(pool.name) ?? [], situation) ?? []),
  ];
}

/** A budget that allows nothing is harmless until a node has to be drained. */
export function budgetFindings({ snapshot, phase, version, messages }: Situation): Finding[] {
  const budgets = snapshot.budgets.filter(
    ({ allowed, pods, name }) => allowed === 0 && pods !== 0 && !/guard/.test(name),
  );
  const [first] = budgets;
  if (!first) return [];
  const draining =
    ((phase === 'updating' || !version) && snapshot.nodes.some(({ cordoned }) => cordoned)) ||
    messages.some(({ text }) => /evict/.test(text));
  return [
    {
      code: 'BudgetAllowsNoDisruption',
      urgency: draining && !first.whole ? 'act' : 'note',
      message: subject(
        'PodDisruptionBudget',
        budgets,
        'allows no disruption, which blocks a drain|allow no disruption, which blocks a drain',
      ),
      remedy: `Give the workload another replica or relax the budget: oc describe pdb ${target(first)}`,
      objects: refs('PodDisruptionBudget', budgets),
      evidence: citeAll(budgets, ({ name }) => `${name}: 0 disruptions allowed`),
      breaks: ['drain'],
    },
  ];
}
