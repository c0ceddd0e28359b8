// All the tests of a monitored run: whether it was seen, whether the API was there, and each operator's.
import { ClusterOperators } from '../api/resources.ts';
import { SECOND } from '../system/duration.ts';
import { printable } from '../system/text.ts';
import { API_GAP } from './api-probe.ts';
import type { Exception } from './exceptions.ts';
import { type Interval, intervalLine } from './interval.ts';
import { closedIntervals, type Observation } from './observe.ts';
import { MISSED_CHANGE } from './operator-changes.ts';
import { operatorTests } from './operator-tests.ts';
import { outcomeOf, type TestResult } from './test-result.ts';

interface Tolerance {
  readonly exceptions: readonly Exception[];
  /** The longest gap in the API's availability that only flakes, in milliseconds. */
  readonly maxGap: number;
}

export interface Verdict {
  /** `unseen`: nothing failed in what was seen, but that was not all. */
  readonly result: 'passed' | 'failed' | 'unseen';
  readonly tests: readonly TestResult[];
}

/** A watch comes back later than the server does, which first has to load its kinds. */
const RECONNECTION = 5 * SECOND;

function lengthOf({ from, to = from }: Interval): number {
  return to - from;
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [`${title}:\n\n${lines.join('\n')}\n`];
}

/**
 * A short break in the watch hides nothing unless a condition's transition time has moved meanwhile.
 * No test rests on nodes or machines, so a break in their watch only flakes.
 */
function watchTest(seen: Observation, maxGap: number): TestResult {
  const breaks = closedIntervals(seen).filter(({ source }) => source === 'MonitorWatch');
  const isFatal = (interval: Interval): boolean =>
    interval.message.reason === MISSED_CHANGE ||
    (interval.locator.keys.watch === ClusterOperators.plural && lengthOf(interval) > maxGap + RECONNECTION);
  const reported = [...seen.operators.values()].some((conditions) => conditions.size > 0);
  const why = seen.incomplete ?? (reported ? undefined : 'no ClusterOperator of this cluster reported a condition');
  const fatal = [...(why ? [printable(why)] : []), ...breaks.filter(isFatal).map(intervalLine)];
  const tolerated = breaks.filter((interval) => !isFatal(interval)).map(intervalLine);
  return {
    name: '[slipway] the monitor should see the whole run',
    outcome: outcomeOf(fatal, tolerated),
    output: [
      ...section('Too little was seen for any operator to pass', fatal),
      ...section('These could not be watched for a time', tolerated),
    ].join('\n'),
  };
}

function apiTest(seen: Observation, maxGap: number): TestResult {
  const gaps = closedIntervals(seen).filter(
    ({ source, message }) => source === 'Disruption' && message.reason === API_GAP,
  );
  const long = gaps.filter((gap) => lengthOf(gap) > maxGap).map(intervalLine);
  const short = gaps.filter((gap) => lengthOf(gap) <= maxGap).map(intervalLine);
  return {
    name: '[sig-api-machinery] disruption/kube-api connection/reused should be available throughout the test',
    outcome: outcomeOf(long, short),
    output: [
      ...section(`The API server was away for longer than ${maxGap / SECOND}s`, long),
      ...section('The API server was away briefly', short),
    ].join('\n'),
  };
}

export function judgeRun(seen: Observation, { exceptions, maxGap }: Tolerance): Verdict {
  const watch = watchTest(seen, maxGap);
  const throughout = watch.outcome !== 'failure';
  const api = apiTest(seen, maxGap);
  const judged = [
    ...(seen.incomplete && api.outcome === 'pass' ? [] : [api]),
    ...operatorTests(seen, exceptions, throughout),
  ];
  const tests = [watch, ...judged];
  if (judged.some(({ outcome }) => outcome === 'failure')) return { result: 'failed', tests };
  return { result: throughout ? 'passed' : 'unseen', tests };
}
