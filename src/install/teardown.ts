import { rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { LocalPlatform } from '../providers/local/driver.ts';
import { stopRealNodes } from '../providers/local/real/driver.ts';
import { SECOND } from '../system/duration.ts';
import { hasCode } from '../system/errors.ts';
import { listFolder } from '../system/files.ts';
import type { Log } from '../system/log.ts';
import { findDaemons, stopDaemon } from '../system/processes.ts';
import { type ClusterDirectory, type ClusterRecord, isLocal } from './directory.ts';
import { removeGenerated } from './generated-files.ts';
import { PLATFORM_DAEMON } from './launch.ts';
import { MANIFEST_FOLDERS } from './read-manifests.ts';

/** The supervisor goes first, or it would restart the rest; then clients go before their servers. */
function stopOrder(name: string): number {
  return { [PLATFORM_DAEMON]: 0, 'kube-apiserver': 2, etcd: 3 }[name] ?? 1;
}

/** Ends every process with the owner's mark, other than this one. */
async function stopProcesses(owner: string, graceMs: number): Promise<void> {
  for (;;) {
    const daemons = [...findDaemons(owner)].filter(([, { pid }]) => pid !== process.pid);
    if (daemons.length === 0) return;
    const turn = Math.min(...daemons.map(([name]) => stopOrder(name)));
    await Promise.all(
      daemons.filter(([name]) => stopOrder(name) === turn).map(([, daemon]) => stopDaemon(daemon, graceMs)),
    );
  }
}

/** Ends the platform, the control plane and every real host. It needs no file, so it works when the directory is gone. */
export async function stopAll(owner: string, platform: LocalPlatform | undefined, graceMs = 5 * SECOND): Promise<void> {
  await stopProcesses(owner, graceMs);
  if (platform?.nodes !== 'simulated') await stopRealNodes(owner);
}

async function removeIfEmpty(path: string): Promise<void> {
  await rmdir(path).catch((error: unknown) => {
    if (!hasCode(error, 'ENOENT', 'ENOTEMPTY', 'ENOTDIR')) throw error;
  });
}

/** Removes all that the cluster owns. The config, the log and the user's own files stay. The record goes last, so this can be run again. */
export async function destroyCluster(dir: ClusterDirectory, record: ClusterRecord, log: Log): Promise<void> {
  await dir.save({ ...record, phase: 'destroying' }).catch((error: unknown) => {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
  });
  if (isLocal(record)) await stopAll(dir.owner(record), await dir.platform.settings().catch(() => undefined), 0);
  for (const path of await removeGenerated(dir, record.generated)) log.warn(`Kept your edited manifest as ${path}`);
  const state = (await listFolder(dir.state))
    .map((name) => join(dir.state, name))
    .filter((path) => path !== dir.recordFile);
  for (const path of [dir.kubeconfig, dir.password, dir.metadata, ...state, dir.recordFile])
    await rm(path, { recursive: true, force: true });
  for (const path of [dir.state, dirname(dir.kubeconfig), ...MANIFEST_FOLDERS.map((folder) => join(dir.path, folder))])
    await removeIfEmpty(path);
}
