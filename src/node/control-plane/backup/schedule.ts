import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Connection } from '../../../kube/connection.ts';
import { readClusterKeys } from '../../../pki/cluster-keys.ts';
import { HOUR, MINUTE } from '../../../system/duration.ts';
import { messageOf } from '../../../system/errors.ts';
import type { Log } from '../../../system/log.ts';
import { httpsUrl } from '../../../system/urls.ts';
import { pause } from '../../../system/waiting.ts';
import type { ControlPlaneConfig } from '../../control-plane-config.ts';
import { callJson, requireReady } from '../call.ts';
import { operatorConnection, pkiDir } from '../credentials.ts';
import { backupName, listBackups, writeBackup } from './archive.ts';
import { saveSnapshot } from './snapshot.ts';

export interface Schedule {
  readonly every: number;
  readonly keep: number;
  /** How often it looks whether one is due. The first look comes this long after the start, which it must not slow. */
  readonly checkEvery: number;
}

const SCHEDULE: Schedule = { every: 6 * HOUR, keep: 12, checkEvery: 5 * MINUTE };

function backupFolder({ dataDir, backupDir }: ControlPlaneConfig): string {
  return backupDir ?? join(dataDir, 'backups');
}

export async function servedRelease({ server, ...identity }: Connection, signal: AbortSignal): Promise<string> {
  const { gitVersion } = await callJson<{ gitVersion: string }>(`${server}/version`, identity, { signal });
  return gitVersion.replace(/^v|[-+].*/g, '');
}

/** A member that is cut off has stale data, so only one whose API server is ready is backed up. */
async function releaseIfReady({ dataDir, address, apiPort }: ControlPlaneConfig, signal: AbortSignal): Promise<string> {
  const connection = { ...(await operatorConnection(dataDir)), server: httpsUrl(address, apiPort) };
  await requireReady(connection, signal);
  return servedRelease(connection, signal);
}

/** Takes a backup whenever the folder's newest is too old, and drops the oldest only after that has worked. */
export async function runBackups(
  config: ControlPlaneConfig,
  member: string | undefined,
  { log, signal }: { log: Log; signal: AbortSignal },
  { every, keep, checkEvery } = SCHEDULE,
): Promise<void> {
  const folder = backupFolder(config);
  async function takeIfDue(): Promise<void> {
    const newest = (await listBackups(folder)).at(-1);
    if (newest !== undefined && Date.now() - (await stat(newest)).mtimeMs < every) return;
    const file = join(folder, backupName(Date.now()));
    const contents = {
      release: await releaseIfReady(config, signal),
      keys: await readClusterKeys(pkiDir(config.dataDir)),
    };
    await writeBackup(file, contents, (snapshot) => saveSnapshot({ ...config, member }, snapshot, signal));
    for (const old of (await listBackups(folder)).slice(0, -keep)) await rm(old, { force: true });
    log.info(`wrote the backup ${file}`);
  }
  for (await pause(checkEvery, signal); !signal.aborted; await pause(checkEvery, signal)) {
    await takeIfDue().catch((error: unknown) => log.error(`cannot take a backup: ${messageOf(error)}`));
  }
}
