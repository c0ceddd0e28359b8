import { SlipwayError } from '../system/errors.ts';
import { readJson } from '../system/files.ts';
import { type BringUpOptions, bringUp } from './bring-up.ts';
import { openCloud } from './cloud/clouds.ts';
import { ClusterDirectory, type ClusterRecord, isLocal } from './directory.ts';
import type { Conclusion, Run } from './run.ts';
import { destroyCluster, stopAll } from './teardown.ts';

function withCluster<T>(path: string, { log }: Run, work: (dir: ClusterDirectory) => Promise<T>): Promise<T> {
  const dir = ClusterDirectory.existing(path);
  return dir.exclusively(() => {
    log.open(dir.installLog);
    return work(dir);
  });
}

export async function localRecord(dir: ClusterDirectory): Promise<ClusterRecord> {
  const record = await dir.launched();
  if (isLocal(record)) return record;
  throw new SlipwayError(
    'NotLocal',
    `the cluster in ${dir.path} is not local, and this command controls the power of local machines alone`,
    {
      remedy: 'Shut the hosts down or boot them yourself: the cluster starts with them.',
    },
  );
}

export function start(path: string, options: BringUpOptions, run: Run): Promise<Conclusion> {
  return withCluster(path, run, async (dir) => {
    const record = await localRecord(dir);
    if (Object.keys(record.applied).length > 0) return bringUp(dir, record, [], options, run);
    throw new SlipwayError('InstallUnfinished', `the install in ${dir.path} has not finished`, {
      remedy: 'Run its `slipway create cluster` command again.',
    });
  });
}

/** Each gives a sentence that says what was done. */
export function stop(path: string, run: Run): Promise<string> {
  return withCluster(path, run, async (dir) => {
    const record = await localRecord(dir);
    await stopAll(dir.owner(record), await dir.platform.settings());
    return `Stopped cluster ${record.infraID}. Its data is kept; bring it back with: ${dir.command('start')}`;
  });
}

/** `confirm` is asked unless the cluster is local. */
export function destroy(path: string, confirm: (consequence: string) => Promise<void>, run: Run): Promise<string> {
  return withCluster(path, run, async (dir) => {
    const record = await dir.read();
    if (record?.hosts && record.phase !== 'planned') {
      await confirm(
        `This ends cluster ${record.infraID} and deletes its data, volumes included, on ${record.hosts.length} host(s).`,
      );
      await (await import('./hosts/remove-hosts.ts')).removeHosts(record, run);
    }
    const cloud = record?.phase === 'launched' && (await openCloud(dir, record, await readJson(dir.cloudSecrets), run));
    if (cloud) {
      await confirm(
        `This ends cluster ${record.infraID} and deletes its hosts and all data on them, on platform ${record.plan.platform}.`,
      );
      await cloud.destroy();
    }
    if (record) await destroyCluster(dir, record, run.log);
    return `Destroyed the cluster in ${dir.path}`;
  });
}
