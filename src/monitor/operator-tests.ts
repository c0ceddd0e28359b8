// "clusteroperator/X should not change condition/Y", in the words that OpenShift's CI tools search for.
import { ALARMS, GOOD_STATUS, WHOLE_LIST } from '../evidence/ci/interval.ts';
import { groupBy } from '../system/group-by.ts';
import { printable } from '../system/text.ts';
import { componentOf } from './components.ts';
import type { Exception } from './exceptions.ts';
import { type Interval, intervalLine } from './interval.ts';
import { closedIntervals, type Observation } from './observe.ts';
import { UPGRADE } from './operator-changes.ts';
import { outcomeOf, type TestResult } from './test-result.ts';

const FATAL = 'These did not match any known exceptions, so they cause this test-case to fail';
const EXCEPTED =
  'These should not happen, but because they are tied to exceptions, the fact that they did happen is not sufficient to cause this test-case to fail';

function part(kind: string, meaning: string, lines: readonly string[]): string {
  const count = `${lines.length} ${kind} clusteroperator state transitions during e2e test run`;
  return lines.length === 0 ? `${count}, as desired.` : `${count}.  ${meaning}:\n\n${lines.join('\n')}\n`;
}

/** `span` is the whole time for which the condition was bad. One that never ended is neither short nor within anything. */
function covers(exception: Exception, { message }: Interval, span: Interval, upgrades: readonly Interval[]): boolean {
  const { status, reason, maxDuration = Infinity, duringUpgrade } = exception;
  const end = span.to ?? Infinity;
  return (
    (status === undefined || status === message.annotations.status) &&
    (reason === undefined || reason === message.reason) &&
    end - span.from <= maxDuration &&
    (!duringUpgrade || upgrades.some(({ from, to = Infinity }) => from <= span.from && end <= to))
  );
}

/** For each interval of one condition of one operator, why it is accepted, or undefined if it is not. */
function excuses(
  intervals: readonly Interval[],
  exceptions: readonly Exception[],
  upgrades: readonly Interval[],
): (string | undefined)[] {
  const spans = intervals.filter(({ source }) => source === 'OperatorState');
  let next = 0;
  return intervals.map((interval) => {
    const { condition = '', status } = interval.message.annotations;
    if (status === GOOD_STATUS[condition]) return `${condition}=${status} is the happy case`;
    while ((spans[next]?.to ?? Infinity) <= interval.from) next++;
    const span = interval.source === 'OperatorState' ? interval : (spans[next] ?? interval);
    return exceptions.find((exception) => covers(exception, interval, span, upgrades))?.why;
  });
}

function judge(lines: readonly string[], reasons: readonly (string | undefined)[]): Omit<TestResult, 'name'> {
  const fatal = lines.filter((_, index) => reasons[index] === undefined);
  const excepted = lines.flatMap((line, index) => {
    const why = reasons[index];
    return why === undefined ? [] : `${line} (exception: ${printable(why)})`;
  });
  const parts = [part('unexpected', FATAL, fatal), part(WHOLE_LIST, EXCEPTED, excepted)];
  return { outcome: outcomeOf(fatal, excepted), output: lines.length > 0 ? parts.join('\n') : '' };
}

/** Unless the operators were watched `throughout`, a test can fail but not pass. */
export function operatorTests(seen: Observation, exceptions: readonly Exception[], throughout: boolean): TestResult[] {
  const upgrades = seen.intervals.filter(
    ({ source, message }) => source === 'VersionState' && message.reason === UPGRADE,
  );
  const byTest = groupBy(
    seen.intervals,
    ({ locator, message }) => `${locator.keys.clusteroperator} ${message.annotations.condition}`,
  );
  return ALARMS.flatMap((condition) =>
    [...seen.operators.keys()].sort().map((operator): TestResult => {
      const name = `[bz-${componentOf(operator)}] clusteroperator/${operator} should not change condition/${condition}`;
      const intervals = byTest.get(`${operator} ${condition}`) ?? [];
      const own = exceptions.filter((known) => known.operator === operator && known.condition === condition);
      const lines = closedIntervals({ intervals, to: seen.to }).map(intervalLine);
      const result = judge(lines, excuses(intervals, own, upgrades));
      if (!seen.operators.get(operator)?.has(condition))
        return { name, outcome: 'skipped', output: `The operator never reported ${condition}.` };
      if (!throughout && result.outcome !== 'failure')
        return { name, outcome: 'skipped', output: 'The operator was not watched throughout.' };
      return { name, ...result };
    }),
  );
}
