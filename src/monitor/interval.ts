// The two forms in which OpenShift's monitor writes intervals: lines, and JSON.
import type { Interval, Locator } from '../evidence/ci/interval.ts';
import { SECOND, timestamp } from '../system/duration.ts';
import { printable } from '../system/text.ts';

export type { Interval };

const LEADING_KEYS = ['namespace', 'node', 'pod', 'uid', 'server', 'container', 'shutdown', 'row'];

function pairs(values: Readonly<Record<string, string>>, leading: readonly string[] = []): string[] {
  const keys = new Set([...leading.filter((key) => key in values), ...Object.keys(values).sort()]);
  return [...keys].map((key) => `${key}/${values[key]}`);
}

export function locatorText({ keys }: Locator): string {
  return pairs(keys, LEADING_KEYS).join(' ');
}

function lengthText(ms: number): string {
  return ms < SECOND ? `${ms}ms` : `${Math.floor(ms / SECOND)}s`;
}

/** Such as `Oct 03 22:08:34.162 - 98s   E clusteroperator/dns condition/Available status/False No pods`. */
export function intervalLine({ level, locator, message, from, to = from }: Interval): string {
  const start = new Date(from);
  const [, day, month] = start.toUTCString().split(' ');
  const words = [
    `${month} ${day} ${start.toISOString().slice(11, 23)}`,
    to > from && `- ${lengthText(to - from).padEnd(5)}`,
    level[0],
    locatorText(locator),
    ...pairs(message.annotations),
    message.humanMessage,
  ];
  return printable(words.filter(Boolean).join(' ').replaceAll('\n', '\\n'));
}

export function intervalsJson(intervals: readonly Interval[]): string {
  const items = intervals
    .toSorted((a, b) => a.from - b.from)
    .map(({ level, source, locator, message: { reason, humanMessage, annotations }, from, to }) => ({
      level,
      source,
      display: to !== from,
      locator,
      message: { reason, cause: '', humanMessage, annotations },
      from: timestamp(from),
      to: to === undefined ? null : timestamp(to),
    }));
  return `${JSON.stringify({ items }, null, 4)}\n`;
}
