import { type Command, Option } from 'commander';
import { dirOption, kubeconfigOption } from '../options.ts';

/** The commands that run until they are stopped. */
export function addDaemonCommands(program: Command): void {
  program
    .command('operator')
    .description('run the controllers against an API server, and install the CRDs that it lacks')
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .option('--only <names>', 'run only these operators, such as machine-api,machine-approver', (text) =>
      text.split(','),
    )
    .addOption(new Option('--platform <dir>').hideHelp())
    .addOption(new Option('--on-hosts <site>').hideHelp())
    .addOption(new Option('--supervised <connection>').hideHelp())
    .action(async (options) => (await import('../actions/operator.ts')).operator(options));

  program
    .command('platform', { hidden: true })
    .addOption(dirOption().makeOptionMandatory())
    .action(async (options) => (await import('../actions/platform.ts')).platform(options));
}
