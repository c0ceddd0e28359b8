import type { Command } from 'commander';
import type { GatherCommandOptions } from '../actions/gather.ts';
import { dirOption, kubeconfigOption, outputOption } from '../options.ts';

export function addGatherCommand(program: Command): void {
  program
    .command('gather')
    .description("save a cluster's state and logs, without secrets, as a must-gather archive")
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .option('--dest <path>', 'the .tar.gz to write, or a folder to put it in', '.')
    .addOption(outputOption())
    .action(async (options: GatherCommandOptions) => (await import('../actions/gather.ts')).gatherCommand(options));
}
