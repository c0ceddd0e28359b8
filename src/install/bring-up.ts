import { CONSOLE_USER } from '../api/names.ts';
import { Client } from '../kube/client.ts';
import { checkRealNodes } from '../providers/local/real/check.ts';
import { obtainBinaries } from '../release/binaries.ts';
import { findRelease } from '../release/releases.ts';
import { Exit } from '../system/errors.ts';
import { shellWord } from '../system/text.ts';
import { scoped } from '../system/waiting.ts';
import { applyManifests } from './apply-manifests.ts';
import { bootstrapStage, markBootstrapComplete, waitForApi } from './bootstrap.ts';
import { CONFIG_FILE } from './config/default-config.ts';
import { consoleAccess } from './console-access.ts';
import { consoleUrl } from './console-probe.ts';
import { type ClusterDirectory, type ClusterRecord, isLocal } from './directory.ts';
import { localPlatform } from './local-platform.ts';
import { apiUrl } from './manifests.ts';
import type { Platform } from './platform.ts';
import type { ManifestFile } from './read-manifests.ts';
import { announceWait, type Conclusion, type Run } from './run.ts';
import { waitForInstall } from './wait-install.ts';

export interface BringUpOptions {
  readonly timeout?: number;
  readonly binDir?: string;
  /** For a cluster that is not local. */
  readonly platformFor?: (record: ClusterRecord) => Platform;
}

/**
 * Starts whatever part of the cluster is not running, applies the manifests that are new or changed,
 * and waits for all of it. Each step is safe to repeat, so this both installs, resumes and restarts.
 */
export async function bringUp(
  dir: ClusterDirectory,
  planned: ClusterRecord,
  manifests: readonly ManifestFile[],
  options: BringUpOptions,
  { log, signal }: Run,
): Promise<Conclusion> {
  const { binDir = planned.binDir, platformFor } = options;
  const { plan } = planned;
  if (plan.nodes === 'real' && isLocal(planned)) await checkRealNodes();
  const binaries = await log.stage('Release Binaries', () =>
    obtainBinaries(findRelease(planned.release), { binDir, realNodes: plan.nodes === 'real', log, signal }),
  );

  const saved = await dir.save({ ...planned, phase: 'launched', binDir: binDir && binaries.dir });
  const platform = platformFor?.(saved) ?? localPlatform(dir, saved);
  const { timeout = platform.timeout } = options;
  const version = (await dir.platform.updatedVersion()) ?? saved.release;
  log.info(`Starting cluster ${saved.infraID}: Kubernetes ${version} on ${plan.nodes} nodes`);
  const {
    connection,
    startedAt,
    record = saved,
    objects = [],
  } = await log.stage('Machine Provisioning', () =>
    scoped(signal, timeout, (deadline) => platform.launch(binaries.dir, deadline)),
  );
  const isFirst = Object.keys(record.applied).length === 0;
  const client = new Client(connection, { signal });

  const install = async (deadline: AbortSignal): Promise<Conclusion> => {
    await bootstrapStage(log, async () => {
      const [access] = await Promise.all([consoleAccess(dir, record), waitForApi(client, log, deadline)]);
      const pending = manifests.filter(({ file, digest }) => record.applied[file] !== digest);
      await applyManifests(client, dir, [{ file: CONFIG_FILE, objects }], deadline);
      await applyManifests(client, dir, [access, ...pending], deadline);
      await platform.admit(client, deadline);
      if (pending.length === 0) return;
      await markBootstrapComplete(client);
      await dir.save({ ...record, applied: Object.fromEntries(manifests.map(({ file, digest }) => [file, digest])) });
    });
    const wait = {
      client,
      masters: plan.masters.replicas,
      since: isFirst ? undefined : startedAt,
      consoleProbe: true,
      log,
    };
    return log.stage('Cluster Complete', () => waitForInstall(wait, deadline));
  };

  try {
    announceWait(log, timeout, `the cluster at ${apiUrl(record)}`);
    const conclusion = await platform.watch(signal, (watched) => scoped(watched, timeout, install));
    if (conclusion.exit !== Exit.success) return conclusion;
    await platform.finish?.(client);
    log.info(isFirst ? 'Install complete!' : 'The cluster is up');
    log.info(
      `To access the cluster as the system:admin user when using 'oc', run 'export KUBECONFIG=${shellWord(dir.kubeconfig)}'`,
    );
    log.info(`Access the web console here: ${await consoleUrl(client)}`);
    log.info(`Log in to the console as ${CONSOLE_USER}, with the password in ${dir.password}`);
    log.stageTimes();
    return conclusion;
  } finally {
    client.close();
  }
}
