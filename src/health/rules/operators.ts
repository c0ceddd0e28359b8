import { HOUR, MINUTE } from '../../system/duration.ts';
import {
  cite,
  citeCondition,
  EVIDENCE_SHOWN,
  type Finding,
  holds,
  type Impact,
  refs,
  target,
  type Urgency,
  when,
} from '../finding.ts';
import { needsOf } from '../operator-graph.ts';
import { recognise } from '../signatures/recognise.ts';
import type { Situation } from '../situation.ts';
import type { OperatorFact } from '../snapshot.ts';
import { excerpt, explained, subject } from '../wording.ts';
import { installIsYoung, updateIsYoung } from './version.ts';

const BLIP = 2 * MINUTE;
const BLIP_IN_UPDATE = 10 * MINUTE;
const ROLLOUT = 90 * MINUTE;

const BLAMES_MASTER = /MasterNodesReady|master nodes not ready/;

const MAIN_CONDITIONS = ['Available', 'Degraded', 'Progressing'];

/** What is wrong with an operator, and the condition that says so. */
const STATES = {
  silent: { code: 'OperatorNotReporting', verb: 'has not reported its status', type: 'Available' },
  unavailable: { code: 'OperatorUnavailable', verb: 'is not available', type: 'Available' },
  degraded: { code: 'OperatorDegraded', verb: 'is degraded', type: 'Degraded' },
  progressing: { code: 'OperatorProgressing', verb: 'is still rolling out', type: 'Progressing' },
} as const;
type State = keyof typeof STATES;

export function stateOf(operator: OperatorFact): State | undefined {
  if (holds(operator, 'Available', 'False')) return 'unavailable';
  if (holds(operator, 'Degraded')) return 'degraded';
  const unknown = (type: string): boolean =>
    (operator.conditions[type]?.status ?? (operator.whole && 'Unknown')) === 'Unknown';
  if (MAIN_CONDITIONS.some(unknown)) return 'silent';
  return holds(operator, 'Progressing') ? 'progressing' : undefined;
}

function urgencyOf(operator: OperatorFact, state: State, situation: Situation): Urgency {
  const { operatorClock: clock, phase } = situation;
  const since = operator.conditions[STATES[state].type]?.since ?? (operator.whole ? operator.created : undefined);
  if (situation.snapshot.run?.outcome === 'failed' && operator.version === '') return 'act';
  if (state === 'progressing')
    return clock.over(since, operator.name === 'machine-config' ? ROLLOUT + HOUR : ROLLOUT) ? 'act' : 'wait';
  if (phase === 'installing') return installIsYoung(situation) ? 'wait' : 'act';
  if (phase === 'resting') return operator.whole && clock.within(since, BLIP) ? 'wait' : 'act';
  // Operators come and go as masters reboot. A table does not say since when one is degraded.
  return (since ? clock.within(since, BLIP_IN_UPDATE) : updateIsYoung(situation)) ? 'wait' : 'act';
}

/** With no Nodes shown, the router and monitoring failing together is the usual sign that there are no workers. */
function suspectsWorkers(operator: OperatorFact, { snapshot: { nodes, operators } }: Situation): boolean {
  const isDown = (one: OperatorFact): boolean => stateOf(one) !== undefined && !holds(one, 'Available');
  return (
    operator.name === 'ingress' &&
    nodes.length === 0 &&
    operators.some((one) => one.name === 'monitoring' && isDown(one))
  );
}

function breaksOf({ name, version }: OperatorFact, state: State): Impact[] {
  const neverUp = version === '' && state !== 'silent';
  const down = state === 'unavailable';
  return [
    ...when(down || neverUp || state === 'degraded', `operator:${name}`),
    ...when(down, `unavailable:${name}`),
    ...when(down && name === 'machine-api', 'workers'),
    ...when((down || neverUp) && name === 'network', 'network'),
  ];
}

function findingFor(operator: OperatorFact, state: State, situation: Situation): Finding {
  const { name, conditions } = operator;
  const { code, verb, type } = STATES[state];
  const bad = MAIN_CONDITIONS.filter(
    (one) => conditions[one] && !holds(operator, one, one === 'Available' ? 'True' : 'False'),
  );
  const said = [...new Set([type, ...bad])].flatMap((one) => conditions[one]?.message ?? []);
  const { signature, passage } = recognise(said.join('\n')) ?? {};
  const urgency = signature?.root && state !== 'progressing' ? 'act' : urgencyOf(operator, state, situation);
  const lacksWorkers = said.length === 0 && suspectsWorkers(operator, situation);
  const statuses = state === 'silent' ? bad.map((one) => `${one}=${conditions[one]?.status}`).join(', ') : undefined;
  // Available says what is lost, and Degraded or a known error says why.
  const what = said[0] ?? (lacksWorkers ? 'monitoring is down too, which points to missing workers' : statuses);
  const why = passage ?? (holds(operator, 'Degraded') ? conditions.Degraded?.message : undefined);
  const advice = lacksWorkers ? 'Look for the workers first: oc get nodes,machines,csr -A.' : signature?.remedy;
  const more = situation.ours ? [] : [...said, ...bad.map((one) => conditions[one]?.reason)];
  const message = explained(`Operator ${name} ${verb}`, what, why, ...more);
  return {
    code,
    urgency,
    message,
    // Most operators that are symptoms say only what they have lost.
    detail: passage && !situation.ours ? message : '',
    remedy: `${advice ?? ''} Read its conditions, then the log of its pod: oc describe co ${target(operator)}`.trim(),
    objects: refs('ClusterOperator', [operator]),
    evidence:
      bad.length > 0 ? bad.map((one) => citeCondition(operator, one)) : [cite(operator, `${name} lacks conditions`)],
    breaks: [...breaksOf(operator, state), ...when(lacksWorkers, 'workers'), ...(signature?.breaks ?? [])],
    needs: signature?.root
      ? ['status', ...when(name === 'machine-config', 'pools')]
      : [...(signature?.needs ?? []), ...needsOf(name), ...when(urgency === 'wait', 'update')],
  };
}

/** An operator that blames a master is the only sign of it where the Nodes are not shown, or from another time. */
function blamedMasters({ snapshot }: Situation): Finding[] {
  const wordsOf = ({ conditions: { Degraded } }: OperatorFact): string => `${Degraded?.reason} ${Degraded?.message}`;
  const accusers = snapshot.operators.filter((one) => holds(one, 'Degraded') && BLAMES_MASTER.test(wordsOf(one)));
  const shownDown = snapshot.nodes.some(
    (node) => node.role === 'master' && node.conditions.Ready && !holds(node, 'Ready'),
  );
  if (accusers.length === 0 || shownDown) return [];
  const nodes = accusers
    .flatMap((one) => [...wordsOf(one).matchAll(/node \\?"([\w.-]+)\\?" not ready/g)])
    .map(([, name = '']) => ({ name }));
  const [first] = nodes;
  return [
    {
      code: 'NodeNotReady',
      urgency: 'wait',
      message: first
        ? subject('Master node', nodes, 'is not Ready|are not Ready')
        : `A master is not Ready, as ${subject('operator', accusers, 'reports|report')}`,
      remedy: `Check that the host is on and that its kubelet runs: ${first ? `oc describe node ${target(first)}` : 'oc get nodes'}`,
      objects: refs('Node', nodes),
      evidence: accusers.map((operator) => citeCondition(operator, 'Degraded')),
      breaks: ['master', 'node'],
    },
  ];
}

function upgradeNotes({ snapshot, version }: Situation): Finding[] {
  const routine = /^(UpdateInProgress|PoolUpdating|AsExpected|DegradedPool)$/;
  const blocks = (fact: OperatorFact): boolean =>
    holds(fact, 'Upgradeable', 'False') && !routine.test(fact.conditions.Upgradeable?.reason ?? '');
  const operators = snapshot.operators.filter(blocks);
  const blockers = operators.length === 0 && version && blocks(version) ? [version] : operators;
  const said = [...blockers, ...(version && blocks(version) ? [version] : [])].map(
    ({ conditions }) => conditions.Upgradeable,
  );
  if (blockers.length === 0) return [];
  const who =
    operators.length > 0
      ? subject('Operator', operators, 'blocks|block')
      : `${excerpt(said[0]?.reason ?? 'A condition', 80)} blocks`;
  return [
    {
      code: 'NotUpgradeable',
      urgency: 'note',
      message: explained(
        `${who} the next minor update`,
        ...said.map((one) => one?.message),
        ...said.map((one) => one?.reason),
      ),
      remedy: 'Patch updates still work. Before a minor update, do what this asks: oc adm upgrade',
      objects: refs(operators.length > 0 ? 'ClusterOperator' : 'ClusterVersion', blockers),
      evidence: blockers.slice(0, EVIDENCE_SHOWN).map((fact) => citeCondition(fact, 'Upgradeable')),
    },
  ];
}

export function operatorFindings(situation: Situation): Finding[] {
  const findings = situation.snapshot.operators
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((operator) => {
      const state = stateOf(operator);
      return state ? [findingFor(operator, state, situation)] : [];
    });
  return [...blamedMasters(situation), ...findings, ...upgradeNotes(situation)];
}
