// Prow's layout: <job>/<build id>/finished.json, with the run's other files beside and beneath it.
import { readdirSync, readFileSync } from 'node:fs';
import { SECOND } from '../../system/duration.ts';
import { hasCode, messageOf, SlipwayError } from '../../system/errors.ts';

export interface Run {
  readonly job: string;
  readonly id: string;
  /** When it finished, in milliseconds. */
  readonly finished: number;
  /** As Prow wrote it: `SUCCESS`, `FAILURE`, `ABORTED`, `ERROR`. */
  readonly result: string;
  readonly failed: boolean;
}

/** A file that could not be searched, or not all of it. */
export interface Problem {
  /** Relative to the runs directory. */
  readonly file: string;
  readonly message: string;
}

/** The build ids of each job. */
export type Builds = ReadonlyMap<string, ReadonlySet<string>>;

export const FINISHED = 'finished.json';

/** A link counts, since it may lead to a folder. */
function foldersIn(path: string): string[] {
  return readdirSync(path, { withFileTypes: true })
    .filter((entry) => !entry.name.startsWith('.') && (entry.isDirectory() || entry.isSymbolicLink()))
    .map(({ name }) => name)
    .sort();
}

export function listBuilds(root: string, problems: Problem[]): Builds {
  let jobs: string[];
  try {
    jobs = foldersIn(root);
  } catch (cause) {
    throw new SlipwayError('NoRuns', `cannot read the runs directory: ${messageOf(cause)}`, { cause });
  }
  const builds = new Map<string, Set<string>>();
  for (const job of jobs) {
    try {
      builds.set(job, new Set(foldersIn(`${root}/${job}`)));
    } catch (error) {
      if (!hasCode(error, 'ENOTDIR')) problems.push({ file: job, message: messageOf(error) });
    }
  }
  return builds;
}

/** Gives undefined for a run that has not finished, and throws if its finished.json says too little. */
export function readRun(root: string, job: string, id: string): Run | undefined {
  let text: string;
  try {
    text = readFileSync(`${root}/${job}/${id}/${FINISHED}`, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
  const { timestamp, result: written, passed } = (JSON.parse(text.trim()) ?? {}) as Record<string, unknown>;
  const finished = new Date(typeof timestamp === 'number' ? timestamp * SECOND : Number.NaN);
  if (!(finished.getUTCFullYear() < 10_000)) throw new Error('its timestamp is not a number of seconds since 1970');
  const implied = typeof passed === 'boolean' ? (passed ? 'SUCCESS' : 'FAILURE') : undefined;
  const result = (typeof written === 'string' && written.trim()) || implied;
  if (!result) throw new Error('it has no result');
  return runOf(job, id, finished.getTime(), result);
}

export function runOf(job: string, id: string, finished: number, result: string): Run {
  return { job, id, finished, result, failed: !/^(success|aborted)$/i.test(result) };
}
