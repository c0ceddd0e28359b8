import { type Command, InvalidArgumentError, Option } from 'commander';
import { DEFAULTS, MAX_CONTEXT, SEARCH_TYPES } from '../../monitor/ci/query.ts';
import { parseDuration } from '../../system/duration.ts';
import type { CiSearchOptions } from '../actions/ci.ts';
import { outputOption, time, wholeNumber } from '../options.ts';

function age(text: string): number {
  const ms = text === '0' ? 0 : parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError('Give a duration such as 48h or 14d, or 0 for any age.');
  return ms;
}

export function addCiCommands(program: Command): void {
  program
    .command('ci')
    .description('work with the results of CI runs')
    .command('search')
    .description('find a failure in CI runs, and show its impact on each job')
    .argument('<regex>', 'tried on each line; begin it with (?i) to ignore case')
    .requiredOption('--runs <dir>', 'holds <job>/<build id>/ with finished.json, build-log.txt and JUnit XML')
    .addOption(new Option('--type <type>', 'what to search').choices(Object.keys(SEARCH_TYPES)).default(DEFAULTS.type))
    .addOption(
      new Option('--max-age <duration>', 'leave out runs that finished longer ago; 0 for no limit')
        .argParser(age)
        .default(DEFAULTS.maxAge, '48h'),
    )
    .option('--at <time>', 'count ages from this time, and leave out later runs', time)
    .option('--name <regex>', 'only jobs whose name matches')
    .option('--exclude-name <regex>', 'no jobs whose name matches')
    .option(
      '--context <lines>',
      `lines around a match, up to ${MAX_CONTEXT}; -1 lists only the runs`,
      (text) => (text === '-1' ? -1 : wholeNumber(text)),
      DEFAULTS.context,
    )
    .option('--max-matches <count>', 'matches to show for each run', wholeNumber, DEFAULTS.maxMatches)
    .option('--index <dir>', 'keep the index here, not in the cache')
    .option('--no-index', 'read every run, and write nothing')
    .addOption(outputOption())
    .action(async (pattern: string, options: CiSearchOptions) =>
      (await import('../actions/ci.ts')).ciSearch(pattern, options),
    );
}
