import type { Command } from 'commander';
import type { DiagnoseOptions } from '../actions/diagnose.ts';
import { atOption, dirOption, evidenceArgument, kubeconfigOption, outputOption } from '../options.ts';

export function addDiagnose(program: Command): void {
  program
    .command('diagnose')
    .description('say what is wrong with a cluster, and whether to wait or act')
    .addArgument(evidenceArgument())
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .addOption(atOption())
    .addOption(outputOption(['text', 'json', 'junit', 'html']))
    .addHelpText(
      'after',
      '\nExit code: 0 healthy, 10 needs action, 11 still progressing, 1 no evidence or another error.',
    )
    .action(async (paths: string[], options: DiagnoseOptions) =>
      (await import('../actions/diagnose.ts')).diagnose(paths, options),
    );
}
