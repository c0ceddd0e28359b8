import { rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { BACKUP_STATUS } from '../../../api/names.ts';
import { ConfigMaps } from '../../../api/resources.ts';
import { Client } from '../../../kube/client.ts';
import type { Connection } from '../../../kube/connection.ts';
import { readClusterKeys } from '../../../pki/cluster-keys.ts';
import { HOUR, MINUTE } from '../../../system/duration.ts';
import { messageOf } from '../../../system/errors.ts';
import type { Log } from '../../../system/log.ts';
import { httpsUrl } from '../../../system/urls.ts';
import { pause, scoped } from '../../../system/waiting.ts';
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

export async function servedRelease({ server, ...identity }: Connection, signal: AbortSignal): Promise<string> {
  const { gitVersion } = await callJson<{ gitVersion: string }>(`${server}/version`, identity, { signal });
  return gitVersion.replace(/^v|[-+].*/g, '');
}

/** Takes a backup whenever the folder's newest is too old, and drops the oldest only after that has worked. */
export async function runBackups(
  config: ControlPlaneConfig,
  member: string | undefined,
  { log, signal }: { log: Log; signal: AbortSignal },
  { every, keep, checkEvery } = SCHEDULE,
): Promise<void> {
  const { dataDir, address, apiPort, backupDir = join(dataDir, 'backups') } = config;

  /** Gives the new file, if one was due. */
  async function takeIfDue(api: Connection): Promise<string | undefined> {
    const newest = (await listBackups(backupDir)).at(-1);
    if (newest !== undefined && Date.now() - (await stat(newest)).mtimeMs < every) return undefined;
    const file = join(backupDir, backupName(Date.now()));
    const contents = { release: await servedRelease(api, signal), keys: await readClusterKeys(pkiDir(dataDir)) };
    await writeBackup(file, contents, (snapshot) => saveSnapshot({ ...config, member }, snapshot, signal));
    for (const old of (await listBackups(backupDir)).slice(0, -keep)) await rm(old, { force: true });
    return file;
  }

  async function pass(scope: AbortSignal): Promise<void> {
    const api = { ...(await operatorConnection(dataDir)), server: httpsUrl(address, apiPort) };
    // A member that is cut off has stale data.
    await requireReady(api, scope);
    const report = (data: Record<string, string>): Promise<unknown> =>
      new Client(api, { signal: scope }).apply(ConfigMaps, { metadata: BACKUP_STATUS, data });
    const file = await takeIfDue(api).catch(async (error: unknown) => {
      await report({ problem: `the scheduled backup on ${member ?? 'this machine'} failed: ${messageOf(error)}` });
      throw error;
    });
    if (file === undefined) return;
    await report({ newest: basename(file) });
    log.info(`wrote the backup ${file}`);
  }

  for (await pause(checkEvery, signal); !signal.aborted; await pause(checkEvery, signal)) {
    await scoped(signal, undefined, pass).catch((error: unknown) =>
      log.error(`cannot take a backup: ${messageOf(error)}`),
    );
  }
}
