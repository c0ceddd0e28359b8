import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ConsoleOptions } from '../actions/console.ts';
import { atOption, dirOption, evidenceArgument, kubeconfigOption, wholeNumber } from '../options.ts';

function port(text: string): number {
  if (wholeNumber(text) > 65_535) throw new InvalidArgumentError('Give a port of up to 65535.');
  return Number(text);
}

export function addConsoleCommand(program: Command): void {
  program
    .command('console')
    .description('serve the web console on loopback, for a live cluster or for anything that diagnose reads')
    .addArgument(evidenceArgument())
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .addOption(atOption())
    .option('--runs <dir>', 'a folder of CI runs to search')
    .option('--port <port>', 'the port to listen on; 0 for any that is free', port, 9000)
    .addOption(new Option('--in-cluster').hideHelp())
    .action(async (paths: string[], options: ConsoleOptions) =>
      (await import('../actions/console.ts')).showConsole(paths, options),
    );
}
