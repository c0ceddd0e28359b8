import type { Command } from 'commander';
import { MINUTE } from '../../system/duration.ts';
import { dirOption, duration, outputOption } from '../options.ts';

export function addImageCommands(program: Command): void {
  program
    .command('image')
    .description("manage the container images of a local cluster's real nodes")
    .command('import')
    .description('put the images of an archive on every node, and on each later one')
    .argument('<archive>', 'a Docker or OCI image archive, such as `docker save` writes; it may be gzipped')
    .addOption(dirOption().makeOptionMandatory())
    .option('--timeout <duration>', 'how long to wait for the nodes (default: 5m)', duration)
    .addOption(outputOption())
    .action(async (archive, options) =>
      (await import('../actions/image.ts')).importArchive(archive, { timeout: 5 * MINUTE, ...options }),
    );
}
