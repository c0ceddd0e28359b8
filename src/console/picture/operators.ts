import { stateOf } from '../../health/rules/operators.ts';
import type { OperatorFact } from '../../health/snapshot.ts';
import { excerpt } from '../../health/wording.ts';
import type { OperatorRow } from './picture.ts';
import { type Standings, worstFirst } from './standings.ts';

const LONGEST_MESSAGE = 2000;

/** The word for each state, and the condition that tells of it. */
const STATES = {
  silent: ['Not reporting', 'Available'],
  unavailable: ['Unavailable', 'Available'],
  degraded: ['Degraded', 'Degraded'],
  progressing: ['Progressing', 'Progressing'],
  content: ['Available', 'Available'],
} as const;

function operatorRow(operator: OperatorFact, standings: Standings): OperatorRow {
  const { name, version, conditions } = operator;
  const trouble = stateOf(operator);
  const [state, type] = STATES[trouble ?? 'content'];
  const { message, since } = conditions[type] ?? {};
  const shown = trouble !== undefined || conditions.Available !== undefined;
  return {
    name,
    version,
    state: shown ? state : 'Not shown',
    tone: trouble || !shown ? 'idle' : 'good',
    ...standings.of('ClusterOperator', name),
    message: message && excerpt(message, 200),
    since: since && 'at' in since ? since.at : undefined,
    conditions: Object.entries(conditions).map(([type, condition]) => ({
      type,
      status: condition?.status ?? 'Unknown',
      reason: condition?.reason && excerpt(condition.reason),
      message: condition?.message && excerpt(condition.message, LONGEST_MESSAGE),
    })),
  };
}

export function operatorRows(operators: readonly OperatorFact[], standings: Standings): OperatorRow[] {
  return worstFirst(operators.map((operator) => operatorRow(operator, standings)));
}
