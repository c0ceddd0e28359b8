import type { Command } from 'commander';
import type { PreflightOptions } from '../actions/preflight.ts';
import { dirOption, kubeconfigOption, outputOption } from '../options.ts';
import { inventoryOption } from './inventory.ts';

export function addPreflight(program: Command): void {
  program
    .command('preflight')
    .description('say what would stop an install or an upgrade, and change nothing')
    .argument('[path...]', 'must-gathers, archives or dumps; - for standard input; none for a live cluster')
    .option('--to <version>', 'the target: a release of Slipway or OpenShift 4, or 3.9 to 3.11 with -i')
    .addOption(inventoryOption().conflicts('kubeconfig'))
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .option('--rehearse', "read the directory's install-config as create cluster --rehearse does")
    .addOption(outputOption(['text', 'json', 'junit']))
    .addHelpText('after', '\nExit code: 0 nothing is in the way, 10 needs action, 3 bad config or inventory.')
    .action(async (paths: string[], options: PreflightOptions) =>
      (await import('../actions/preflight.ts')).runPreflight(paths, options),
    );
}
