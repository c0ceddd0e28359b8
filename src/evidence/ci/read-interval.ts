// Intervals as OpenShift's monitor has written them: as lines, and as JSON in the flat form of 2023 or today's.
import { parseDuration } from '../../system/duration.ts';
import { textOf, timeOf } from '../objects/fields.ts';
import type { Interval, Level, Locator } from './interval.ts';

/** Lines give no year. This one stands in, as a leap year in which no cluster ran. */
export const NO_YEAR = 2000;

const LINE = /([A-Z][a-z]{2} \d\d) (\d\d:\d\d:\d\d\.\d{3})(?: - (\w+))? +([IWE]) ([\w-]+\/.*)/;
const PAIR = /^([\w-]+)\/(\S*)(?: +|$)/;
const LEVELS: Readonly<Record<string, Level>> = { I: 'Info', W: 'Warning', E: 'Error' };
const TYPES: Readonly<Record<string, string>> = {
  pod: 'Pod',
  clusteroperator: 'ClusterOperator',
  clusterversion: 'ClusterVersion',
  machine: 'Machine',
  node: 'Node',
};
const LOCATOR_KEYS = new Set([...Object.keys(TYPES), 'ns', 'namespace', 'uid', 'container', 'row']);
const MOST_PAIRS = 30;

/** The `key/value` words that a text begins with, and the rest of it. */
function splitPairs(text: string, isWanted: (key: string) => boolean = () => true): [Record<string, string>, string] {
  const pairs = new Map<string, string>();
  let rest = text;
  while (pairs.size < MOST_PAIRS) {
    const [whole, key = '', value = ''] = PAIR.exec(rest) ?? [];
    if (!whole || pairs.has(key) || !isWanted(key)) break;
    pairs.set(key, value);
    rest = rest.slice(whole.length);
  }
  return [Object.fromEntries(pairs), rest];
}

function locatorOf(keys: Locator['keys']): Locator {
  return { type: Object.entries(TYPES).find(([key]) => key in keys)?.[1] ?? '', keys };
}

function flatMessage(text: string): Interval['message'] {
  const [annotations, rest] = splitPairs(text);
  // The oldest releases put the change into words.
  const [, condition, status] = /^changed (\w+) to (\w+)/.exec(rest) ?? [];
  return {
    reason: annotations.reason ?? '',
    humanMessage: rest.replace(/^changed: /, ''),
    annotations: condition && status ? { ...annotations, condition, status } : annotations,
  };
}

function stringsOf(value: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(value ?? {}).filter(([, entry]) => typeof entry === 'string'));
}

function structuredMessage({ reason, humanMessage, annotations }: Record<string, unknown>): Interval['message'] {
  const known = stringsOf(annotations);
  return { reason: textOf(reason) ?? known.reason ?? '', humanMessage: textOf(humanMessage) ?? '', annotations: known };
}

export function intervalOfLine(line: string): Interval | undefined {
  const [, day, time, length = '0s', letter = '', text = ''] = LINE.exec(line) ?? [];
  const from = day ? Date.parse(`${day} ${NO_YEAR} ${time} UTC`) : Number.NaN;
  if (Number.isNaN(from)) return undefined;
  const [keys, rest] = splitPairs(text, (key) => LOCATOR_KEYS.has(key));
  const message = flatMessage(rest.replaceAll('\\n', '\n'));
  const to = from + (parseDuration(length) ?? 0);
  return { level: LEVELS[letter] ?? 'Info', source: '', locator: locatorOf(keys), message, from, to };
}

/** Gives undefined for anything but an item of an intervals file. */
export function intervalOfJson({
  level,
  source,
  locator,
  message,
  ...times
}: Record<string, unknown>): Interval | undefined {
  const from = timeOf(times.from);
  if (from === undefined || typeof level !== 'string' || locator === undefined || !message) return undefined;
  return {
    level: LEVELS[level.charAt(0)] ?? 'Info',
    source: textOf(source) ?? '',
    locator: locatorOf(
      typeof locator === 'string' ? splitPairs(locator)[0] : stringsOf((locator as Locator | null)?.keys),
    ),
    message: typeof message === 'string' ? flatMessage(message) : structuredMessage({ ...message }),
    from,
    to: timeOf(times.to),
  };
}
