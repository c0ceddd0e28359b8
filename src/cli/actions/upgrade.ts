import { Exit, SlipwayError } from '../../system/errors.ts';
import { type UpgradeOptions, upgradeCluster } from '../../upgrade/upgrade.ts';
import { connectTo, type TargetOptions } from '../target.ts';
import { run, type Shared } from './install.ts';

export function upgrade(options: Shared & TargetOptions & UpgradeOptions): Promise<void> {
  return run(options, async (context) => {
    if (options.dir !== undefined || options.kubeconfig !== undefined)
      return upgradeCluster(await connectTo(options), options, context);
    throw new SlipwayError('NoCluster', 'an upgrade changes a cluster, so it must be named', {
      exit: Exit.usage,
      remedy: 'Pass --dir or --kubeconfig.',
    });
  });
}
