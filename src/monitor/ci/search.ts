import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { cacheRoot } from '../../release/cache.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { groupBy } from '../../system/group-by.ts';
import { type Counts, impactLine, percent } from './impact.ts';
import { findMatches, type Match } from './matches.ts';
import type { Passage, RunText } from './passages.ts';
import { compile, requiredWords, TimeLimit } from './pattern.ts';
import { DEFAULTS, MAX_CONTEXT, MAX_MATCHES, SEARCH_TYPES, type SearchOptions, type TextKind } from './query.ts';
import { RunIndex } from './run-index.ts';
import { listBuilds, type Problem, type Run, readRun } from './runs.ts';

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

/** Runs are matched in batches, since each setting of the time limit starts a thread. */
const BATCH = { runs: 250, characters: 4e6 };
const MAX_SHOWN_CHARACTERS = 20 * 2 ** 20;

function lengthOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length + 1, 0);
}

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

class Search {
  readonly #options: SearchOptions;
  readonly #pattern: RegExp;
  readonly #context: number;
  readonly #maxMatches: number;
  readonly #timeLimit = new TimeLimit();
  readonly #problems: Problem[] = [];
  readonly #leftOut = { byAge: 0, unfinished: 0 };
  #room = MAX_SHOWN_CHARACTERS;

  constructor(options: SearchOptions) {
    const { pattern, context = DEFAULTS.context, maxMatches = DEFAULTS.maxMatches } = options;
    this.#options = options;
    this.#pattern = compile(pattern);
    this.#context = within('the context', context, -1, MAX_CONTEXT);
    this.#maxMatches = within('the number of matches', maxMatches, 0, MAX_MATCHES) * Number(context >= 0);
  }

  async run(): Promise<SearchResult> {
    const { runs: root, index: cacheDir = join(cacheRoot(), 'ci-search') } = this.#options;
    const builds = listBuilds(root, this.#problems);
    const wanted = this.#wantedJobs([...builds.keys()]).flatMap((job) => this.#runsOf(job, builds.get(job) ?? []));
    const index = cacheDir === false ? undefined : new RunIndex(cacheDir, root, requiredWords(this.#pattern));
    index?.prune(builds);
    const runs: RunResult[] = [];
    while (runs.length < wanted.length) {
      runs.push(...(await this.#searchBatch(wanted.slice(runs.length, runs.length + BATCH.runs), index)));
      await breathe(undefined, { signal: this.#options.signal });
    }
    if (index?.failure)
      this.#problems.push({ file: index.folder, message: `the index was not updated: ${index.failure}` });
    const rest = { leftOut: this.#leftOut, truncated: this.#room < 0, problems: this.#problems };
    return { total: countsOf(runs), jobs: impactsOf(runs), runs, ...rest };
  }

  #wantedJobs(jobs: readonly string[]): string[] {
    const [name, excluded] = [this.#options.name, this.#options.excludeName].map((text) => text && compile(text));
    return this.#timeLimit.run(lengthOf(jobs), () =>
      jobs.filter((job) => (!name || name.test(job)) && !(excluded && excluded.test(job))),
    );
  }

  #runsOf(job: string, ids: readonly string[]): Run[] {
    const { runs: root, maxAge = DEFAULTS.maxAge, at } = this.#options;
    const oldest = maxAge === 0 ? -Infinity : (at ?? Date.now()) - maxAge;
    const runs: Run[] = [];
    for (const id of ids) {
      try {
        const run = readRun(root, job, id);
        if (!run) this.#leftOut.unfinished++;
        else if (run.finished < oldest || run.finished > (at ?? Infinity)) this.#leftOut.byAge++;
        else runs.push(run);
      } catch (error) {
        this.#problems.push({
          file: `${job}/${id}/finished.json`,
          message: `the run is left out: ${messageOf(error)}`,
        });
      }
    }
    return runs.sort((a, b) => b.finished - a.finished);
  }

  /** Searches as many of the runs as fit a batch, and at least one. */
  async #searchBatch(runs: readonly Run[], index: RunIndex | undefined): Promise<RunResult[]> {
    const batch: { run: Run; passages: Passage[] }[] = [];
    let characters = 0;
    for (const run of runs) {
      let passages: Passage[] = [];
      for (const kind of SEARCH_TYPES[this.#options.type ?? DEFAULTS.type]) {
        const text = index?.candidates(run, kind) ?? (await this.#read(run, kind, index));
        for (const { file, message } of text.problems)
          this.#problems.push({ file: join(run.job, run.id, file), message });
        passages = passages.concat(text.passages);
      }
      batch.push({ run, passages });
      for (const { lines } of passages) characters += lengthOf(lines);
      if (characters > BATCH.characters) break;
    }
    return this.#timeLimit.run(characters, () => batch.map(({ run, passages }) => this.#resultOf(run, passages)));
  }

  /** The XML parser is loaded only here, since a search that the index answers does not need it. */
  async #read(run: Run, kind: TextKind, index: RunIndex | undefined): Promise<RunText> {
    const { extract } = await import('./passages.ts');
    await breathe(undefined, { signal: this.#options.signal });
    const readAt = Date.now();
    const { stamps, ...text } = extract(join(this.#options.runs, run.job, run.id), kind);
    if (stamps) index?.save(run, kind, text, stamps, readAt);
    return text;
  }

  #resultOf(run: Run, passages: readonly Passage[]): RunResult {
    const limit = this.#room < 0 ? 0 : this.#maxMatches;
    const found = findMatches(passages, this.#pattern, Math.max(0, this.#context), Math.max(1, limit));
    const matches = found.slice(0, limit);
    for (const { before, text, after } of matches) this.#room -= lengthOf(before) + text.length + lengthOf(after);
    return { ...run, matched: found.length > 0, matches };
  }
}

/** Searches the failures, flakes or build logs of CI runs, and works out the impact on each job. */
export async function searchRuns(options: SearchOptions): Promise<SearchResult> {
  return new Search(options).run();
}
