import { randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { OPERATOR_LEASE } from '../../api/names.ts';
import type { Client } from '../../kube/client.ts';
import { releaseLease } from '../../kube/leader.ts';
import { untilAnswering } from '../../kube/ready.ts';
import { type Backup, listBackups, openBackup, withScratch } from '../../node/control-plane/backup/archive.ts';
import { releaseOperators, stageRestore } from '../../node/control-plane/backup/restoring.ts';
import { pkiDir } from '../../node/control-plane/credentials.ts';
import { writeClusterKeys } from '../../pki/cluster-keys.ts';
import { obtainBinaries } from '../../release/binaries.ts';
import { findRelease } from '../../release/releases.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { readJson, readText } from '../../system/files.ts';
import { type BringUpOptions, bringUp } from '../bring-up.ts';
import { ClusterDirectory, FORMAT_VERSION, isLocal } from '../directory.ts';
import type { Platform } from '../platform.ts';
import { refuseForeignFiles } from '../record.ts';
import type { Conclusion, Run } from '../run.ts';
import { localRestore } from './local.ts';
import type { RestorePlatform } from './platform.ts';
import type { Installation } from './take.ts';

export interface RestoreOptions extends Omit<BringUpOptions, 'platformFor'> {
  readonly dir: string;
  readonly inventory?: string;
  /** Throws unless the user agrees to what the sentence says. */
  readonly confirm: (consequence: string) => Promise<void>;
}

function unusable(file: string, problem: string, remedy?: string): SlipwayError {
  return new SlipwayError('UnusableBackup', `${file} cannot be restored: ${problem}. Nothing was changed`, {
    exit: Exit.badConfig,
    remedy,
  });
}

async function newestBackup(dir: ClusterDirectory): Promise<string> {
  const folders = [dir.backups, dir.platform.backups];
  const files = (await Promise.all(folders.map(listBackups))).flat();
  const newest = files.sort((a, b) => basename(a).localeCompare(basename(b))).at(-1);
  if (newest !== undefined) return newest;
  throw new SlipwayError('NoBackup', `there is no backup in ${folders.join(' or ')}`, {
    exit: Exit.usage,
    remedy: 'Name the file: slipway restore FILE --dir DIR',
  });
}

/** The directory's cluster if the backup is its own, or the backup's if the directory has none. */
async function clusterFor(dir: ClusterDirectory, file: string, backup: Backup): Promise<Installation> {
  if (!(await dir.read())) {
    const saved = backup.installation as Installation | undefined;
    if (saved?.record?.formatVersion !== FORMAT_VERSION)
      throw unusable(file, `${dir.path} holds no cluster, and only a backup by \`slipway backup\` describes one`);
    await refuseForeignFiles(dir);
    return { ...saved, record: { ...saved.record, release: backup.release, binDir: undefined, generated: {} } };
  }
  const record = await dir.launched();
  // A scheduled backup cannot stand alone, and goes with the cluster.
  const afresh = backup.installation
    ? `To start again from the backup alone, first run: ${dir.command('destroy cluster')}`
    : undefined;
  const authority = await readText(join(pkiDir(dir.controlPlane), 'ca.crt'));
  const isOwn = authority === undefined || authority === backup.keys['ca.crt'];
  if (!isOwn) throw unusable(file, `it is of another cluster than ${record.infraID}`, afresh);
  if (!isLocal(record))
    return { record: { ...record, release: backup.release }, registries: await readJson(dir.registries) };
  const release = (await dir.platform.updatedVersion()) ?? record.release;
  if (release !== backup.release)
    throw unusable(file, `it is of release ${backup.release}, and the cluster runs ${release}`, afresh);
  return { record };
}

/** The platform's own admission follows, since joining hosts need the operators. */
function resuming(platform: Platform, target: RestorePlatform, release: (client: Client) => Promise<void>): Platform {
  return {
    timeout: platform.timeout,
    // The restored Nodes read Ready, so only what is heard from now on counts.
    launch: async (binDir, deadline) => ({ ...(await platform.launch(binDir, deadline)), startedAt: Date.now() }),
    watch: (signal, work) => platform.watch(signal, work),
    async admit(client, signal) {
      await target.redirectSurvivors();
      await untilAnswering(client, signal);
      await target.compareMachines(client);
      // Its holder is gone, so the next need not wait for it to expire.
      await releaseLease(client, OPERATOR_LEASE, '');
      await release(client);
      await platform.admit(client, signal);
    },
  };
}

async function targetFor(
  dir: ClusterDirectory,
  { record, registries }: Installation,
  { inventory }: RestoreOptions,
  run: Run,
): Promise<RestorePlatform> {
  if (record.hosts && inventory !== undefined)
    return (await import('./on-hosts.ts')).hostsRestore(dir, record, inventory, registries, run);
  if (!record.hosts && inventory === undefined)
    return isLocal(record)
      ? localRestore(dir, record, run.log)
      : (await import('./on-cloud.ts')).cloudRestore(dir, record, registries, run);
  const problem = record.hosts
    ? "a cluster on your own hosts needs the inventory that names its masters' hosts"
    : `a cluster on platform ${record.plan.platform} has no inventory`;
  throw new SlipwayError('WrongPlatform', problem, {
    exit: Exit.usage,
    remedy: record.hosts ? 'Pass it with -i.' : 'Leave -i out.',
  });
}

async function restoreOnto(
  target: RestorePlatform,
  dir: ClusterDirectory,
  backup: Backup,
  options: RestoreOptions,
  run: Run,
): Promise<Conclusion> {
  const { record } = target;
  // Whatever can refuse comes before anything is destroyed.
  const { binDir = record.binDir, timeout } = options;
  await obtainBinaries(findRelease(record.release), { binDir, realNodes: record.plan.nodes === 'real', ...run });
  await target.retireMasters();
  await dir.save(record);
  await writeClusterKeys(pkiDir(dir.controlPlane), backup.keys);
  const id = randomUUID();
  const platform = await target.withFirstMaster((dataDir) => stageRestore(dataDir, backup, id));
  const platformFor = (): Platform => resuming(platform, target, (client) => releaseOperators(client, id, backup));
  return bringUp(dir, record, [], { binDir, timeout, platformFor }, run);
}

/** Replaces the control plane with a backup's, on fresh masters, and waits for the whole cluster. */
export async function restore(given: string | undefined, options: RestoreOptions, run: Run): Promise<Conclusion> {
  const dir = ClusterDirectory.existingOrNew(options.dir);
  const file = resolve(given ?? (await newestBackup(dir)));
  await mkdir(dir.path, { recursive: true, mode: 0o700 });
  return dir.exclusively(() =>
    withScratch(dir.path, async (scratch) => {
      const backup = await openBackup(file, scratch).catch((error: unknown) => {
        throw unusable(file, messageOf(error));
      });
      const installation = await clusterFor(dir, file, backup);
      const target = await targetFor(dir, installation, options, run);
      const { record } = target;
      const masters =
        record.plan.nodes === 'real' ? ', and its masters are wiped, volumes included, and made afresh' : '';
      await options.confirm(
        `Cluster ${record.infraID} goes back to ${backup.takenAt}, from ${file}. Every change since then is lost${masters}.`,
      );
      run.log.open(dir.installLog);
      run.log.info(`Restoring the backup of ${backup.takenAt} from ${file}`);
      return restoreOnto(target, dir, backup, options, run);
    }),
  );
}
