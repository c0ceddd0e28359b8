import type { Command } from 'commander';
import { dirOption, duration, kubeconfigOption, logLevelOption, outputOption } from '../options.ts';

export function addUpgradeCommand(program: Command): void {
  program
    .command('upgrade')
    .description('check a cluster, update it, and wait until every node runs the release')
    .requiredOption('--to <version>', 'the release, such as 1.34.3')
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .option('--force', 'go ahead even if preflight or a precondition objects')
    .option('--timeout <duration>', 'how long to wait for the update (default: 2h)', duration)
    .option('--bin-dir <dir>', "take the release's etcd and Kubernetes from this directory")
    .addOption(outputOption())
    .addOption(logLevelOption())
    .action(async (options) => (await import('../actions/upgrade.ts')).upgrade(options));
}
