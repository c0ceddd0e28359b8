import { mkdir, readFile, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { Cause, Report } from '../health/report.ts';
import { findRelease } from '../release/releases.ts';
import { describeProblem, InvalidInput, problemSource } from '../system/errors.ts';
import { listFolder, unlessMissing, writePrivate } from '../system/files.ts';
import { type BringUpOptions, bringUp } from './bring-up.ts';
import type { Cloud } from './cloud/cloud.ts';
import { openCloud } from './cloud/clouds.ts';
import { CONFIG_FILE, DEFAULT_HOSTS_CONFIG, DEFAULT_INSTALL_CONFIG } from './config/default-config.ts';
import { countHosts } from './config/on-hosts.ts';
import { planInstall } from './config/plan-install.ts';
import { ClusterDirectory, type ClusterRecord, REHEARSAL } from './directory.ts';
import { writeGenerated } from './generated-files.ts';
import type { ClusterHosts } from './inventory/cluster-hosts.ts';
import { clusterManifests } from './manifests.ts';
import type { PlannedInstall, Remark } from './plan.ts';
import { readManifests } from './read-manifests.ts';
import { recordFor } from './record.ts';
import type { Conclusion, Run } from './run.ts';
import { destroyCluster } from './teardown.ts';

/** Loaded only with an inventory, since a local install has no time to spare. */
const onHosts = (): Promise<typeof import('./hosts/prepare.ts')> => import('./hosts/prepare.ts');

export interface CreateOptions extends BringUpOptions {
  readonly dir: string;
  readonly release?: string;
  readonly rehearse?: boolean;
  readonly inventory?: string;
}

interface Config extends PlannedInstall {
  readonly file: string;
  readonly inventory?: ClusterHosts;
}

interface Assets {
  readonly dir: ClusterDirectory;
  readonly record: ClusterRecord;
  readonly config: Config;
  readonly cloud?: Cloud;
  readonly platformFor: BringUpOptions['platformFor'];
}

/** Where there is no config the default is written, unless the user seems to have meant a file that is there. */
async function configText(dir: string, file: string, fallback: string): Promise<string> {
  const found = await unlessMissing(stat(file));
  if (found && !found.isFile()) throw new InvalidInput('InvalidConfig', [{ file, path: '', message: 'is not a file' }]);
  if (found) return readFile(file, 'utf8');
  const misnamed = (await listFolder(dir)).find((name) => /^install[-_]?config\.(ya?ml|json)(\.txt)?$/i.test(name));
  if (misnamed)
    throw new InvalidInput('InvalidConfig', [
      { file: join(dir, misnamed), path: '', message: `must be named ${CONFIG_FILE}` },
    ]);
  if ((await new ClusterDirectory(dir).read())?.phase === 'launched') {
    const message = `is missing; put it back, or start the cluster as it is with: ${new ClusterDirectory(dir).command('start')}`;
    throw new InvalidInput('InvalidConfig', [{ file, path: '', message }]);
  }
  await writePrivate(file, fallback);
  return fallback;
}

/** Reads and checks the config, writing the default first if there is none. Nothing else is created. */
export async function createInstallConfig(options: CreateOptions): Promise<Config> {
  const { dir, release, rehearse = false } = options;
  if (release !== undefined) findRelease(release);
  const file = join(resolve(dir), CONFIG_FILE);
  const inventory =
    options.inventory === undefined ? undefined : await (await onHosts()).readInstallable(options.inventory);
  const hosts = inventory && countHosts(inventory.hosts);
  const text = await configText(resolve(dir), file, inventory ? DEFAULT_HOSTS_CONFIG : DEFAULT_INSTALL_CONFIG);
  const planned = planInstall(text, { file, rehearse, hosts });
  return { ...planned, file, inventory, remarks: [...planned.remarks, ...(inventory?.remarks ?? [])] };
}

/** Checks the config, then runs `work` on the cluster's directory with its record and manifests brought up to date. */
async function withAssets<T>(options: CreateOptions, run: Run, work: (assets: Assets) => Promise<T>): Promise<T> {
  const { log } = run;
  const config = await createInstallConfig(options);
  const rehearsal = options.rehearse ?? false;
  const dir = new ClusterDirectory(rehearsal ? join(options.dir, REHEARSAL) : options.dir);
  await mkdir(dir.path, { recursive: true, mode: 0o700 });
  return dir.exclusively(async () => {
    log.open(dir.installLog);
    for (const remark of config.remarks) log.write(remark.kind === 'refused' ? 'warning' : 'info', remarkText(remark));
    let existing = await dir.read();
    if (existing?.phase === 'destroying') {
      await destroyCluster(dir, existing, log);
      existing = undefined;
    }
    const planned = await recordFor(dir, existing, {
      plan: config.plan,
      configFile: config.file,
      release: options.release,
      rehearsal,
    });
    const { record, platformFor } =
      config.inventory && !rehearsal
        ? await (await onHosts()).prepareHosts(dir, planned, config.inventory, config.registries, run)
        : { record: planned, platformFor: undefined };
    // Saved before any manifest, since those carry its IDs.
    if (record.phase === 'planned') await dir.save(record);
    const cloud = await openCloud(dir, record, config.cloudSecrets, run);
    const generated = await writeGenerated(dir, record.generated, clusterManifests(record, config, cloud));
    if (config.plan.workers.replicas === 0) log.warn('Making the masters schedulable, since there are no workers');
    return work({ dir, record: await dir.save({ ...record, generated }), config, cloud, platformFor });
  });
}

/** Writes the manifests for the user to edit or add to, and gives their directory. */
export function createManifests(options: CreateOptions, run: Run): Promise<ClusterDirectory> {
  return withAssets(options, run, async ({ dir }) => dir);
}

export function createCluster(options: CreateOptions, run: Run): Promise<Conclusion> {
  return withAssets(options, run, async ({ dir, record, config, cloud, platformFor: onOwnHosts }) => {
    const manifests = await readManifests(dir);
    const platformFor = cloud
      ? await (await import('./cloud/prepare.ts')).prepareCloud(dir, record, cloud, config, run)
      : onOwnHosts;
    const { report, exit } = await bringUp(dir, record, manifests, { ...options, platformFor }, run);
    if (record.rehearsal) run.log.info(`This was a rehearsal. Remove it with: ${dir.command('destroy cluster')}`);
    return { report: withRemarks(report, config.remarks, record.rehearsal), exit };
  });
}

const REMARKS = {
  refused: {
    code: 'RealInstallWouldRefuse',
    lead: 'A real install would refuse',
    remedy: 'Change it before a real install.',
  },
  mapped: { code: 'SettingMapped', lead: 'Done another way:', remedy: '' },
  'not-exercised': { code: 'NotExercised', lead: 'Not exercised:', remedy: '' },
} as const;

function remarkText(remark: Remark): string {
  return `${REMARKS[remark.kind].lead} ${describeProblem({ ...remark, file: basename(remark.file) })}`;
}

function withRemarks(report: Report, remarks: readonly Remark[], rehearsal: boolean): Report {
  const asNote = (remark: Remark): Cause => {
    const { code, remedy } = REMARKS[remark.kind];
    return {
      code,
      message: remarkText(remark),
      remedy,
      objects: [],
      symptoms: [],
      evidence: [{ source: problemSource(remark), text: remark.path }],
    };
  };
  return {
    ...report,
    summary: rehearsal ? `Rehearsal: ${report.summary}` : report.summary,
    notes: [...report.notes, ...remarks.filter(({ kind }) => kind !== 'not-exercised').map(asNote)],
    unchecked: [...report.unchecked, ...remarks.filter(({ kind }) => kind === 'not-exercised').map(remarkText)],
  };
}
