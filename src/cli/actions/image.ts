import { ClusterDirectory } from '../../install/directory.ts';
import { importImages } from '../../providers/local/real/image-store.ts';
import { SlipwayError } from '../../system/errors.ts';
import { printJson } from '../output.ts';

export async function importArchive(
  archive: string,
  options: { dir: string; timeout: number; output: string },
): Promise<void> {
  const dir = ClusterDirectory.existing(options.dir);
  const record = await dir.launched();
  if (record.plan.nodes !== 'real') {
    throw new SlipwayError(
      'SimulatedNodes',
      `the nodes of the cluster in ${dir.path} are simulated, and run no images`,
      {
        remedy: 'For nodes that run containers, create a cluster with platform.local.nodes: real.',
      },
    );
  }
  const target = { owner: dir.owner(record), platformDir: dir.platform.dir, disks: dir.disks };
  const { images, hosts } = await importImages(archive, target, options.timeout);
  if (options.output === 'json') return printJson({ images, hosts });
  const lines = [
    `Imported ${images.join(', ')} on ${hosts.length} running ${hosts.length === 1 ? 'host' : 'hosts'}; any other gets it when it boots`,
    ...(images.some((name) => name.endsWith(':latest'))
      ? ['Kubernetes pulls the tag latest anew, which these nodes cannot: give its pods imagePullPolicy: IfNotPresent']
      : []),
  ];
  process.stdout.write(`${lines.join('\n')}\n`);
}
