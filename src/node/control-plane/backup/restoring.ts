// How a restore reaches a control plane: as files in its data folder, which its next start acts on.
import { existsSync } from 'node:fs';
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ConfigMaps } from '../../../api/resources.ts';
import { Client } from '../../../kube/client.ts';
import { writeClusterKeys } from '../../../pki/cluster-keys.ts';
import { readText, writePrivate } from '../../../system/files.ts';
import { scoped } from '../../../system/waiting.ts';
import { waitFor } from '../../agent/wait.ts';
import { operatorConnection, pkiDir } from '../credentials.ts';
import type { Backup } from './archive.ts';
import { type LocalEtcd, restoreSnapshot } from './snapshot.ts';

const SNAPSHOT = 'restore/etcd.db';
/** Holds the restore's ID. No operator starts until the ConfigMap below has the same. */
const HOLD = 'restore/hold';
const RESTORED = { namespace: 'kube-system', name: 'restore' };

export async function stageRestore(dataDir: string, { keys, snapshot }: Backup, id: string): Promise<void> {
  await writePrivate(join(dataDir, HOLD), id);
  await copyFile(snapshot, join(dataDir, SNAPSHOT));
  await writeClusterKeys(pkiDir(dataDir), keys);
}

export async function restoreIfStaged(etcd: LocalEtcd, signal: AbortSignal): Promise<void> {
  const snapshot = join(etcd.dataDir, SNAPSHOT);
  if (!existsSync(snapshot)) return;
  await restoreSnapshot(etcd, snapshot, signal);
  await rm(snapshot);
}

export async function releaseOperators(client: Client, id: string, { takenAt }: Backup): Promise<void> {
  await client.apply(ConfigMaps, { metadata: RESTORED, data: { id, backupTakenAt: takenAt } });
}

/** Restored Machines describe the past, and operators that believed them would fail or delete the wrong ones. */
export async function untilReleased(dataDir: string, parent: AbortSignal): Promise<void> {
  const id = await readText(join(dataDir, HOLD));
  if (id === undefined) return;
  const connection = await operatorConnection(dataDir);
  await scoped(parent, undefined, (signal) => {
    const client = new Client(connection, { signal });
    const isReleased = async (): Promise<boolean> => (await client.get(ConfigMaps, RESTORED))?.data?.id === id;
    return waitFor(
      '`slipway restore` to compare the Machines with their instances; if it was interrupted, run it again',
      isReleased,
      signal,
    );
  });
  await rm(join(dataDir, HOLD));
}
