import { join } from 'node:path';
import { cacheRoot } from '../../release/cache.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { groupBy } from '../../system/group-by.ts';
import { type Counts, impactLine, percent } from './impact.ts';
import { lengthOf, type Match } from './matches.ts';
import { compile, TimeLimit } from './pattern.ts';
import { DEFAULTS, MAX_CONTEXT, MAX_MATCHES, SEARCH_TYPES, type SearchOptions } from './query.ts';
import { RunIndex } from './run-index.ts';
import { RunSearcher } from './run-searcher.ts';
import { type Builds, listBuilds, type Problem, type Run, readRun } from './runs.ts';

export type { Match, SearchOptions };

export interface RunResult extends Run {
  readonly matched: boolean;
  /** The first few, or none where no text was asked for or there is no more room for it. */
  readonly matches: readonly Match[];
}

export interface JobImpact extends Counts {
  readonly job: string;
  /** The percentage of its runs that match. */
  readonly impact: number;
  /** Upstream's impact line. */
  readonly line: string;
}

export interface SearchResult {
  readonly total: Counts;
  /** The jobs that have a match, by name. */
  readonly jobs: readonly JobImpact[];
  /** Every run that was searched, whether it matched or not: by job, then newest first. */
  readonly runs: readonly RunResult[];
  readonly leftOut: { readonly byAge: number; readonly unfinished: number };
  /** The matches' text reached its limit. All counts are still complete. */
  readonly truncated: boolean;
  readonly problems: readonly Problem[];
}

const MAX_SHOWN_CHARACTERS = 20 * 2 ** 20;

function within(name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new SlipwayError('Usage', `${name} must be a whole number from ${least} to ${most}`, { exit: Exit.usage });
}

function countsOf(runs: readonly RunResult[]): Counts {
  const [failed, matched] = [runs.filter((run) => run.failed).length, runs.filter((run) => run.matched).length];
  return { runs: runs.length, failed, matched };
}

function impactsOf(runs: readonly RunResult[]): JobImpact[] {
  return [...groupBy(runs, ({ job }) => job)]
    .map(([job, ofJob]) => ({ job, ...countsOf(ofJob) }))
    .filter(({ matched }) => matched > 0)
    .map((job) => ({ ...job, impact: percent(job.matched, job.runs), line: impactLine(job.job, job) }));
}

function wantedJobs(jobs: readonly string[], options: SearchOptions): string[] {
  const [name, excluded] = [options.name, options.excludeName].map((text) => (text ? compile(text) : undefined));
  const isWanted = (job: string): boolean => (name?.test(job) ?? true) && !excluded?.test(job);
  return new TimeLimit().run(lengthOf(jobs), () => jobs.filter(isWanted));
}

function selectRuns(
  builds: Builds,
  options: SearchOptions,
  index: RunIndex | undefined,
  problems: Problem[],
): [Run[], SearchResult['leftOut']] {
  const { runs: root, maxAge = DEFAULTS.maxAge, at } = options;
  const oldest = maxAge === 0 ? -Infinity : (at ?? Date.now()) - maxAge;
  const leftOut = { byAge: 0, unfinished: 0 };
  const selected = wantedJobs([...builds.keys()], options).flatMap((job) => {
    const runs: Run[] = [];
    for (const id of builds.get(job) ?? []) {
      try {
        const run = index ? index.run(job, id) : readRun(root, job, id);
        if (!run) leftOut.unfinished++;
        else if (run.finished < oldest || run.finished > (at ?? Infinity)) leftOut.byAge++;
        else runs.push(run);
      } catch (error) {
        problems.push({ file: `${job}/${id}/finished.json`, message: `the run is left out: ${messageOf(error)}` });
      }
    }
    return runs.sort((a, b) => b.finished - a.finished);
  });
  const isEmpty = selected.length + leftOut.byAge + problems.length === 0;
  if (isEmpty && !options.name && !options.excludeName)
    throw new SlipwayError('NoRuns', `${root} holds no <job>/<build id>/finished.json`, {
      remedy: 'Name the directory that has a folder for each job.',
    });
  return [selected, leftOut];
}

/** `shown` is the number of matches to give for each run, while there is room for their text. */
async function searchEach(
  searcher: RunSearcher,
  wanted: readonly Run[],
  shown: number,
  problems: Problem[],
): Promise<Pick<SearchResult, 'runs' | 'truncated'>> {
  const runs: RunResult[] = [];
  let room = MAX_SHOWN_CHARACTERS;
  while (runs.length < wanted.length) {
    const limit = room < 0 ? 1 : Math.max(1, shown);
    for (const [run, answer] of await searcher.batch(wanted, runs.length, limit)) {
      const matches = answer.matches.slice(0, room < 0 ? 0 : shown);
      for (const { before, text, after } of matches) room -= lengthOf(before) + text.length + lengthOf(after);
      for (const { file, message } of answer.problems) problems.push({ file: join(run.job, run.id, file), message });
      const { job, id, finished, result, failed } = run;
      runs.push({ job, id, finished, result, failed, matched: answer.matches.length > 0, matches });
    }
  }
  return { runs, truncated: room < 0 };
}

/** Searches the failures, flakes or build logs of CI runs, and works out the impact on each job. */
export async function searchRuns(options: SearchOptions): Promise<SearchResult> {
  const { runs: root, type = DEFAULTS.type, index: cacheDir = join(cacheRoot(), 'ci-search'), signal } = options;
  const context = within('the context', options.context ?? DEFAULTS.context, -1, MAX_CONTEXT);
  const maxMatches = within('the number of matches', options.maxMatches ?? DEFAULTS.maxMatches, 0, MAX_MATCHES);
  const question = { pattern: compile(options.pattern), kinds: SEARCH_TYPES[type], context: Math.max(0, context) };

  const problems: Problem[] = [];
  const builds = listBuilds(root, problems);
  const index = cacheDir === false ? undefined : new RunIndex(cacheDir, root, question);
  const [wanted, leftOut] = selectRuns(builds, options, index, problems);
  const searcher = new RunSearcher(root, question, index, signal);
  const { runs, truncated } = await searchEach(searcher, wanted, context < 0 ? 0 : maxMatches, problems);
  index?.finish(builds);
  if (index?.failure) problems.push({ file: index.folder, message: `the index was not updated: ${index.failure}` });
  return { total: countsOf(runs), jobs: impactsOf(runs), runs, leftOut, truncated, problems };
}
