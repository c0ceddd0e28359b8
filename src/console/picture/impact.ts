// A search of CI runs, cut down to what a page shows.
import type { Counts } from '../../monitor/ci/impact.ts';
import type { JobImpact, RunResult, SearchResult } from '../../monitor/ci/search.ts';
import { DAY, HOUR } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';

const RUNS_SHOWN = 10;
const PROBLEMS_SHOWN = 20;
const MOST_BUCKETS = 60;
const STEPS = [HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY];

export interface Bucket extends Pick<Counts, 'runs' | 'matched'> {
  readonly from: number;
  readonly to: number;
}

export interface Impact extends Pick<SearchResult, 'total' | 'leftOut' | 'truncated' | 'problems'> {
  /** The hardest hit first, each with its newest runs that match. */
  readonly jobs: readonly (JobImpact & { readonly newest: readonly RunResult[] })[];
  /** Equal stretches of time without a gap, oldest first. */
  readonly buckets: readonly Bucket[];
  readonly problemCount: number;
}

function bucketsOf(runs: readonly RunResult[]): Bucket[] {
  if (runs.length === 0) return [];
  const first = runs.reduce((time, { finished }) => Math.min(time, finished), Infinity);
  const last = runs.reduce((time, { finished }) => Math.max(time, finished), -Infinity);
  const least = (last - first) / MOST_BUCKETS;
  const step = STEPS.find((length) => length >= least) ?? Math.ceil(least / DAY) * DAY;
  const byStep = groupBy(runs, ({ finished }) => Math.floor(finished / step));
  const start = Math.floor(first / step);
  return Array.from({ length: Math.floor(last / step) - start + 1 }, (_, index) => {
    const own: readonly RunResult[] = byStep.get(start + index) ?? [];
    const from = (start + index) * step;
    return { from, to: from + step, runs: own.length, matched: own.filter(({ matched }) => matched).length };
  });
}

export function impactOf({ total, jobs, runs, leftOut, truncated, problems }: SearchResult): Impact {
  const matching = groupBy(
    runs.filter(({ matched }) => matched),
    ({ job }) => job,
  );
  return {
    total,
    leftOut,
    truncated,
    problems: problems.slice(0, PROBLEMS_SHOWN),
    problemCount: problems.length,
    buckets: bucketsOf(runs),
    jobs: jobs
      .toSorted((a, b) => b.impact - a.impact || b.matched - a.matched)
      .map((job) => ({ ...job, newest: matching.get(job.job)?.slice(0, RUNS_SHOWN) ?? [] })),
  };
}
