import { readFile } from 'node:fs/promises';
import { pino } from 'pino';
import { ClusterDirectory } from '../../install/directory.ts';
import type { Connection } from '../../kube/connection.ts';
import { runOperators } from '../../operators/run.ts';
import { type HostsSite, hostsSite, localSite, type Site } from '../../operators/site.ts';
import { untilAged } from '../../pki/expiry.ts';
import { PlatformStore } from '../../providers/local/store.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { scoped } from '../../system/waiting.ts';
import { interruption } from '../interrupt.ts';
import { connectTo, type TargetOptions } from '../target.ts';

interface Options extends TargetOptions {
  readonly only?: string[];
  readonly platform?: string;
  readonly onHosts?: string;
  readonly supervised?: string;
}

async function siteOf({ platform, onHosts, dir }: Options): Promise<Site | undefined> {
  if (platform !== undefined) return localSite(new PlatformStore(platform));
  if (onHosts !== undefined) return hostsSite(JSON.parse(onHosts) as HostsSite);
  const cluster = dir === undefined ? undefined : new ClusterDirectory(dir);
  const record = await cluster?.read();
  if (record?.hosts) return hostsSite({ release: record.release, masters: record.plan.masters.replicas });
  return cluster && record && localSite(cluster.platform);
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
  const [connection, site] = [await connectionOf(options), await siteOf(options)];
  const supervised = options.supervised !== undefined;
  await scoped(interruption(), undefined, (signal, end) => {
    // By then the agent has issued a new certificate, with which it starts this process again.
    if (supervised && connection.cert) void untilAged(connection.cert, 3 / 4, signal).then(end);
    return runOperators({ connection, site, supervised, only: options.only, log: pino() }, signal);
  });
}
