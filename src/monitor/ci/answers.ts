// What one search found in each run, kept so that asking again reads only the runs that have changed.
import { readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import type { Match } from './matches.ts';
import type { Problem } from './runs.ts';
import type { Stamp } from './stamps.ts';

export type Ending = readonly [finished: number, result: string, checksum: Stamp[1]];

export interface Answer {
  /** The first matches, up to `limit`. */
  readonly matches: readonly Match[];
  readonly limit: number;
  readonly problems: readonly Problem[];
  /** Absent if the answer must not be kept. */
  readonly stamps?: readonly Stamp[];
  /** How the run ended, which is quicker to check than to read again. */
  readonly ending?: Ending;
}

/** By `<job>/<build id>`. */
export type Answers = Map<string, Answer>;

export function encodeAnswers(answers: Answers): Buffer {
  const body = Buffer.from(JSON.stringify([...answers]));
  const sum = Buffer.alloc(4);
  sum.writeUInt32LE(crc32(body));
  return Buffer.concat([sum, body]);
}

/** A file that is missing or damaged holds none. */
export function readAnswers(path: string): Answers {
  try {
    const bytes = readFileSync(path);
    const isWhole = bytes.readUInt32LE() === crc32(bytes.subarray(4));
    return new Map(isWhole ? (JSON.parse(bytes.toString('utf8', 4)) as [string, Answer][]) : []);
  } catch {
    return new Map();
  }
}
