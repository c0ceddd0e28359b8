import type { Match, RunResult, SearchResult } from '../../monitor/ci/search.ts';
import { timestamp } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import { printable } from '../../system/text.ts';

/** Matches that lie close together share their context, as in grep. Those of one source come in the order of its lines. */
function addRun(lines: string[], { id, finished, result, matches }: RunResult): void {
  lines.push(`  #${printable(id)} ${printable(result)} ${timestamp(finished)}`);
  let shown = 0;
  matches.forEach((match, index) => {
    const { file, test, outcome, line, before, text, after } = match;
    if (!follows(match, matches[index - 1])) {
      lines.push(
        test === undefined ? `    ${printable(file)}` : `    ${outcome} in ${printable(file)}: ${printable(test)}`,
      );
      shown = 0;
    }
    const next = matches[index + 1];
    const end = next && follows(next, match) ? next.line : Infinity;
    before.concat(text, after).forEach((content, offset) => {
      const number = line - before.length + offset;
      if (number <= shown || number >= end) return;
      lines.push(`      ${number}${number === line ? ':' : '-'} ${printable(content)}`);
      shown = number;
    });
  });
}

function follows({ file, test, line }: Match, earlier: Match | undefined): boolean {
  return earlier !== undefined && earlier.line < line && earlier.file === file && earlier.test === test;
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
  const lines: string[] = [];
  for (const { job, line } of result.jobs) {
    lines.push(printable(line));
    for (const run of matched.get(job) ?? []) addRun(lines, run);
    lines.push('');
  }
  return [...lines, ...summary(result), ''].join('\n');
}
