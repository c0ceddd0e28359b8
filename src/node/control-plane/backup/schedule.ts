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

function backupFolder({ dataDir, backupDir }: ControlPlaneConfig): string {
  return backupDir ?? join(dataDir, 'backups');
}

/** This host's own API server, if it is ready. A member that is cut off has stale data. */
async function readyApi({ dataDir, address, apiPort }: ControlPlaneConfig, signal: AbortSignal): Promise<Connection> {
  const api = { ...(await operatorConnection(dataDir)), server: httpsUrl(address, apiPort) };
  await requireReady(api, signal);
  return api;
}

/** Writes a backup into this control plane's own folder, and gives its file. */
export async function backUpHere(
  config: ControlPlaneConfig,
  member: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const file = join(backupFolder(config), backupName(Date.now()));
  const release = await servedRelease(await readyApi(config, signal), signal);
  const contents = { release, keys: await readClusterKeys(pkiDir(config.dataDir)) };
  await writeBackup(file, contents, (snapshot) => saveSnapshot({ ...config, member }, snapshot, signal));
  return file;
}

/** Takes a backup whenever the folder's newest is too old, and drops the oldest only after that has worked. */
export async function runBackups(
  config: ControlPlaneConfig,
  member: string | undefined,
  { log, signal }: { log: Log; signal: AbortSignal },
  { every, keep, checkEvery } = SCHEDULE,
): Promise<void> {
  const backupDir = backupFolder(config);

  /** Gives the new file, if one was due. */
  async function takeIfDue(): Promise<string | undefined> {
    const newest = (await listBackups(backupDir)).at(-1);
    if (newest !== undefined && Date.now() - (await stat(newest)).mtimeMs < every) return undefined;
    const file = await backUpHere(config, member, signal);
    for (const old of (await listBackups(backupDir)).slice(0, -keep)) await rm(old, { force: true });
    return file;
  }

  async function pass(scope: AbortSignal): Promise<void> {
    const api = await readyApi(config, scope);
    const report = (data: Record<string, string>): Promise<unknown> =>
      new Client(api, { signal: scope }).apply(ConfigMaps, { metadata: BACKUP_STATUS, data });
    const file = await takeIfDue().catch(async (error: unknown) => {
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
