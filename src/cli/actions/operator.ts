import { readFile } from 'node:fs/promises';
import { pino } from 'pino';
import { ClusterDirectory } from '../../install/directory.ts';
import type { Connection } from '../../kube/connection.ts';
import { runOperators } from '../../operators/run.ts';
import { PlatformStore } from '../../providers/local/store.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { interruption } from '../interrupt.ts';
import { connectTo, type TargetOptions } from '../target.ts';

interface Options extends TargetOptions {
  readonly only?: string[];
  readonly platform?: string;
  readonly supervised?: string;
}

async function storeOf({ platform, dir }: Options): Promise<PlatformStore | undefined> {
  if (platform !== undefined) return new PlatformStore(platform);
  const cluster = dir === undefined ? undefined : new ClusterDirectory(dir);
  return (await cluster?.read()) && cluster?.platform;
}

/** An agent hands over the connection as JSON, which spares each start the large kubeconfig library. */
async function connectionOf({ supervised, ...target }: Options): Promise<Connection> {
  if (supervised !== undefined) return JSON.parse(await readFile(supervised, 'utf8')) as Connection;
  if (target.dir !== undefined || target.kubeconfig !== undefined) return connectTo(target);
  throw new SlipwayError('NoCluster', 'the operators write to a cluster, so it must be named', {
    exit: Exit.usage,
    remedy: 'Pass --dir or --kubeconfig.',
  });
}

export async function operator(options: Options): Promise<void> {
  const [connection, store] = [await connectionOf(options), await storeOf(options)];
  const supervised = options.supervised !== undefined;
  await runOperators({ connection, store, supervised, only: options.only, log: pino() }, interruption());
}
