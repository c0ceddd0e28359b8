import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Connection } from '../../kube/connection.ts';
import { backupName, writeBackup } from '../../node/control-plane/backup/archive.ts';
import { servedRelease } from '../../node/control-plane/backup/schedule.ts';
import { saveSnapshot } from '../../node/control-plane/backup/snapshot.ts';
import { ADMINISTRATORS, connectAs, pkiDir } from '../../node/control-plane/credentials.ts';
import type { RegistrySettings } from '../../node/join-config.ts';
import { readClusterKeys } from '../../pki/cluster-keys.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { readJson } from '../../system/files.ts';
import { LOOPBACK } from '../../system/ports.ts';
import { ClusterDirectory, type ClusterRecord } from '../directory.ts';
import { apiUrl } from '../manifests.ts';
import { askAgents, masterAgents, reach } from '../master-agents.ts';
import { refuseStopped } from '../platform-watch.ts';
import type { Run } from '../run.ts';

/** What a directory needs in order to run the cluster again. */
export interface Installation {
  readonly record: ClusterRecord;
  readonly registries?: RegistrySettings;
}

/** An API server tells its version even without a quorum. */
async function releaseOf(
  dir: ClusterDirectory,
  record: ClusterRecord,
  admin: Connection,
  signal: AbortSignal,
): Promise<string> {
  const served = await servedRelease(admin, signal).catch(() => undefined);
  return served ?? (await dir.platform.updatedVersion()) ?? record.release;
}

async function fetchSnapshot(dir: ClusterDirectory, admin: Connection, file: string, run: Run): Promise<void> {
  const agents = await masterAgents(dir, admin, run.signal);
  const { witnesses, silences } = await askAgents(agents);
  const source = witnesses.find(({ status }) =>
    status.members.some(({ name, learner }) => name === status.node && !learner),
  );
  if (!source) throw new Error(['no master has a running etcd member', ...silences].join('; '));
  const { node, members } = source.status;
  if (reach(source.status) * 2 <= members.filter(({ learner }) => !learner).length)
    run.log.warn(`etcd has no quorum: this is what ${node} had applied, which may lack the very last writes`);
  await agents.client.saveSnapshot(source.host, file);
}

/** Writes a verified backup of a running cluster, and gives a sentence that says where. */
export async function takeBackup(path: string, dest: string | undefined, run: Run): Promise<string> {
  const dir = ClusterDirectory.existing(path);
  const record = await dir.launched();
  const file = resolve(dest ?? join(dir.backups, backupName(Date.now())));
  if (existsSync(file))
    throw new SlipwayError('CannotWrite', `${file} exists already`, { remedy: 'Name a new file with --dest.' });
  await refuseStopped(dir, record);
  const admin = await connectAs({ name: 'system:admin', groups: [ADMINISTRATORS] }, apiUrl(record), dir.controlPlane);
  const save = async (snapshot: string): Promise<void> => {
    if (record.plan.nodes === 'real') return fetchSnapshot(dir, admin, snapshot, run);
    const { binDir } = await dir.platform.settings();
    return saveSnapshot({ dataDir: dir.controlPlane, binDir, address: LOOPBACK }, snapshot, run.signal);
  };
  const [release, keys] = [
    await releaseOf(dir, record, admin, run.signal),
    await readClusterKeys(pkiDir(dir.controlPlane)),
  ];
  const installation: Installation = { record, registries: await readJson(dir.registries) };
  await writeBackup(file, { release, keys, installation }, save).catch((cause: unknown) => {
    throw new SlipwayError('BackupFailed', `no backup was written: ${messageOf(cause)}`, {
      exit: Exit.infrastructure,
      cause,
    });
  });
  return `Wrote and verified ${file}. It holds the cluster's keys: keep it as secret as they are, and away from the masters`;
}
