import { readFile } from 'node:fs/promises';
import { ClusterDirectory, isLocal } from '../../install/directory.ts';
import type { Connection } from '../../kube/connection.ts';
import { runOperators } from '../../operators/run.ts';
import { type ListenAddress, serveVitals } from '../../operators/runtime/endpoints.ts';
import { Vitals } from '../../operators/runtime/vitals.ts';
import { hostsSite, localSite, type Site } from '../../operators/site.ts';
import { untilAged } from '../../pki/expiry.ts';
import { type HostsSite, hostsSiteOf } from '../../providers/host-config.ts';
import { PlatformStore } from '../../providers/local/store.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { writeJson } from '../../system/files.ts';
import { saveMemory } from '../../system/self.ts';
import { scoped } from '../../system/waiting.ts';
import { daemonLog } from '../../system/daemon-log.ts';
import { interruption } from '../interrupt.ts';
import { connectTo, type TargetOptions } from '../target.ts';

/** In the control plane's data folder, in the form of Prometheus' `file_sd_configs`. */
const METRICS_TARGETS = 'metrics-targets.json';

interface Options extends TargetOptions {
  readonly only?: string[];
  readonly metricsAddress?: ListenAddress;
  readonly platform?: string;
  readonly onHosts?: string;
  readonly supervised?: string;
}

async function siteOf({ platform, onHosts, dir }: Options): Promise<Site | undefined> {
  if (platform !== undefined) return localSite(new PlatformStore(platform));
  if (onHosts !== undefined) return hostsSite(JSON.parse(onHosts) as HostsSite);
  const cluster = dir === undefined ? undefined : new ClusterDirectory(dir);
  const record = await cluster?.read();
  if (!cluster || !record) return undefined;
  if (isLocal(record)) return localSite(cluster.platform);
  const { hostsCluster } = await import('../../install/hosts/join.ts');
  return hostsSite(hostsSiteOf(await hostsCluster(cluster, record, record.release)));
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
  const supervised = options.supervised !== undefined;
  // A supervisor has chosen for it.
  if (!supervised) saveMemory();
  const [connection, site] = [await connectionOf(options), await siteOf(options)];
  const [log, vitals] = [daemonLog(), new Vitals()];
  await scoped(interruption(), undefined, async (signal, end) => {
    const target = await serveVitals(vitals, options.metricsAddress, signal);
    log.info(`serving /metrics, /healthz and /readyz at http://${target}`);
    // A full disk is no reason to leave the cluster without its operators.
    if (supervised)
      writeJson(METRICS_TARGETS, [{ targets: [target] }]).catch((error: unknown) => log.warn(messageOf(error)));
    // By then the agent has issued a new certificate, with which it starts this process again.
    if (supervised && connection.cert) void untilAged(connection.cert, 3 / 4, signal).then(end);
    return runOperators({ connection, site, supervised, only: options.only, log, vitals }, signal);
  });
}
