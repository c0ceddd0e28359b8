import { renderSearch } from '../../console/report/ci-search.ts';
import { type SearchOptions, searchRuns } from '../../monitor/ci/search.ts';
import { timestamp } from '../../system/duration.ts';
import { printable } from '../../system/text.ts';
import { printJson } from '../output.ts';

export interface CiSearchOptions extends Omit<SearchOptions, 'pattern'> {
  readonly output: 'text' | 'json';
}

export async function ciSearch(pattern: string, { output, ...options }: CiSearchOptions): Promise<void> {
  const result = await searchRuns({ ...options, pattern });
  if (output === 'json')
    printJson({ ...result, runs: result.runs.map((run) => ({ ...run, finished: timestamp(run.finished) })) });
  else process.stdout.write(renderSearch(result));
  for (const { file, message } of result.problems)
    process.stderr.write(`warning: ${printable(`${file}: ${message}`)}\n`);
}
