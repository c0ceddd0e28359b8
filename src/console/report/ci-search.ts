import type { Match, RunResult, SearchResult } from '../../monitor/ci/search.ts';
import { timestamp } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import { printable } from '../../system/text.ts';

/** Matches that lie close together share their context, as in grep. */
function sourceLines(matches: readonly [Match, ...Match[]]): string[] {
  const [{ file, test, outcome }] = matches;
  const lines = new Map<number, string>();
  for (const { line, before, text, after } of matches) {
    for (const [index, context] of [...before, text, ...after].entries()) {
      const number = line - before.length + index;
      if (number === line || !lines.has(number))
        lines.set(number, `      ${number}${number === line ? ':' : '-'} ${context}`);
    }
  }
  return [test === undefined ? `    ${file}` : `    ${outcome} in ${file}: ${test}`, ...lines.values()];
}

function runLines({ id, finished, result, matches }: RunResult): string[] {
  const sources = groupBy(matches, ({ file, test }) => `${file}\n${test}`);
  return [`  #${id} ${result} ${timestamp(finished)}`, ...[...sources.values()].flatMap(sourceLines)];
}

function summary({ total, jobs, leftOut: { byAge, unfinished }, truncated }: SearchResult): string[] {
  return [
    `Matched ${total.matched} of ${total.runs} runs, in ${jobs.length} ${jobs.length === 1 ? 'job' : 'jobs'}.`,
    ...(byAge > 0 ? [`Runs left out for their age: ${byAge}. Use --max-age 0 to search runs of any age.`] : []),
    ...(unfinished > 0 ? [`Runs left out for having no finished.json: ${unfinished}.`] : []),
    ...(truncated ? ['There was too much text to show all of it. The counts are complete.'] : []),
  ];
}

export function renderSearch(result: SearchResult): string {
  const matched = groupBy(
    result.runs.filter((run) => run.matched),
    ({ job }) => job,
  );
  const jobs = result.jobs.flatMap(({ job, line }) => [line, ...(matched.get(job) ?? []).flatMap(runLines), '']);
  return `${[...jobs, ...summary(result)].map(printable).join('\n')}\n`;
}
