import { type Command, InvalidArgumentError } from 'commander';
import type { DiagnoseOptions } from '../actions/diagnose.ts';
import { dirOption, kubeconfigOption, outputOption } from '../options.ts';

/** A time without a zone would mean different things on different machines. */
function time(text: string): number {
  const ms = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/.test(text)
    ? Date.parse(text)
    : Number.NaN;
  if (Number.isNaN(ms)) throw new InvalidArgumentError('Give a time with its zone, such as 2027-01-31T09:30:00Z.');
  return ms;
}

export function addDiagnose(program: Command): void {
  program
    .command('diagnose')
    .description('say what is wrong with a cluster, and whether to wait or act')
    .argument(
      '[path...]',
      'must-gathers, archives, dumps, logs or pastes; - for standard input; none for a live cluster',
    )
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .option('--at <time>', 'count ages from this time, not from the time of capture', time)
    .addOption(outputOption(['text', 'json', 'junit', 'html']))
    .addHelpText(
      'after',
      '\nExit code: 0 healthy, 10 needs action, 11 still progressing, 1 no evidence or another error.',
    )
    .action(async (paths: string[], options: DiagnoseOptions) =>
      (await import('../actions/diagnose.ts')).diagnose(paths, options),
    );
}
