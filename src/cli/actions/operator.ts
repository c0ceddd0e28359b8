import { hostname } from 'node:os';
import { pino } from 'pino';
import { ClusterDirectory } from '../../install/directory.ts';
import { runOperators } from '../../operators/run.ts';
import { PlatformStore } from '../../providers/local/store.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { interruption } from '../interrupt.ts';
import { connectTo, type TargetOptions } from '../target.ts';

interface Options extends TargetOptions {
  readonly only?: string[];
  readonly platform?: string;
  readonly identity?: string;
}

async function storeOf({ platform, dir }: Options): Promise<PlatformStore | undefined> {
  if (platform !== undefined) return new PlatformStore(platform);
  const cluster = dir === undefined ? undefined : new ClusterDirectory(dir);
  return (await cluster?.read()) && cluster?.platform;
}

export async function operator(options: Options): Promise<void> {
  if (options.dir === undefined && options.kubeconfig === undefined) {
    throw new SlipwayError('NoCluster', 'the operators write to a cluster, so it must be named', {
      exit: Exit.usage,
      remedy: 'Pass --dir or --kubeconfig.',
    });
  }
  const { only, identity: candidate = `cli-${hostname()}` } = options;
  await runOperators(
    { connection: await connectTo(options), store: await storeOf(options), candidate, only, log: pino() },
    interruption(),
  );
}
