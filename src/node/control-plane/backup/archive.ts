// A backup is a .tar.gz of backup.json, etcd.db and pki/.
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { link, mkdir, mkdtemp, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Pack } from 'tar/pack';
import { extract } from 'tar/extract';
import * as z from 'zod';
import { type ClusterKeys, KEY_FILES, readClusterKeys, writeClusterKeys } from '../../../pki/cluster-keys.ts';
import { DAY, timestamp } from '../../../system/duration.ts';
import { listFolder, readJson, unlessMissing, writeJson } from '../../../system/files.ts';
import { pkiDir } from '../credentials.ts';
import { verifySnapshot } from './snapshot.ts';

const FORMAT_VERSION = 1;
const MANIFEST = 'backup.json';
const SNAPSHOT = 'etcd.db';
const SCRATCH = '.slipway-partial-';
const ENTRIES = [MANIFEST, SNAPSHOT, ...KEY_FILES.map((file) => `pki/${file}`)];
/** Twice the most that etcd can hold. */
const ENTRY_LIMIT = 16 * 2 ** 30;

const manifestSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  takenAt: z.iso.datetime(),
  release: z.string(),
  keysDigest: z.string(),
  installation: z.unknown().optional(),
});

export interface Contents {
  /** The Kubernetes version that wrote the data. */
  readonly release: string;
  readonly keys: ClusterKeys;
  /** The installer's record of the cluster, with which it can be restored into an empty directory. */
  readonly installation?: unknown;
}

/** A backup that has been unpacked and verified. */
export interface Backup extends Contents {
  readonly takenAt: string;
  readonly snapshot: string;
}

/** Names sort by time. */
export function backupName(now: number): string {
  return `backup-${new Date(now).toISOString().replace(/[-:]/g, '')}.tar.gz`;
}

/** The backups in a folder, oldest first. */
export async function listBackups(folder: string): Promise<string[]> {
  const names = (await listFolder(folder)).filter((name) => /^backup-\d{8}T[\d.]+Z\.tar\.gz$/.test(name));
  return names.map((name) => join(folder, name));
}

function digestOf(keys: ClusterKeys): string {
  return createHash('sha256')
    .update(JSON.stringify(KEY_FILES.map((file) => keys[file])))
    .digest('hex');
}

/** Runs `work` with a private folder inside `parent`, which is gone afterwards. It clears those that a killed run left. */
export async function withScratch<T>(parent: string, work: (folder: string) => Promise<T>): Promise<T> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  for (const name of (await listFolder(parent)).filter((entry) => entry.startsWith(SCRATCH))) {
    const { mtimeMs = Date.now() } = (await unlessMissing(stat(join(parent, name)))) ?? {};
    if (Date.now() - mtimeMs > DAY) await rm(join(parent, name), { recursive: true, force: true });
  }
  const folder = await mkdtemp(join(parent, SCRATCH));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

/** Unpacks the backup into a folder, and throws unless all of it is there and whole. */
export async function openBackup(file: string, into: string): Promise<Backup> {
  const filter = (path: string, entry: { size: number }): boolean =>
    ENTRIES.includes(path) && 'type' in entry && entry.type === 'File' && entry.size <= ENTRY_LIMIT;
  await mkdir(into, { recursive: true, mode: 0o700 });
  await pipeline(createReadStream(file), extract({ cwd: into, strict: true, preserveOwner: false, filter }));
  const written = await readJson<{ formatVersion?: unknown } | null>(join(into, MANIFEST));
  if (!written) throw new Error(`it holds no ${MANIFEST}`);
  if (written.formatVersion !== FORMAT_VERSION)
    throw new Error(
      `it has format version ${String(written.formatVersion)}, and this Slipway reads version ${FORMAT_VERSION}`,
    );
  const { data: manifest } = manifestSchema.safeParse(written);
  if (!manifest) throw new Error(`its ${MANIFEST} is damaged`);
  const [keys, snapshot] = [await readClusterKeys(pkiDir(into)), join(into, SNAPSHOT)];
  if (digestOf(keys) !== manifest.keysDigest) throw new Error("the cluster's keys do not match their checksum");
  await verifySnapshot(snapshot);
  return { ...manifest, keys, snapshot };
}

/** The file appears only once it has been read back and verified, and never replaces another. */
export function writeBackup(
  file: string,
  { keys, ...contents }: Contents,
  save: (snapshot: string) => Promise<void>,
): Promise<void> {
  return withScratch(dirname(file), async (cwd) => {
    const manifest = { formatVersion: FORMAT_VERSION, takenAt: timestamp(Date.now()), keysDigest: digestOf(keys) };
    await save(join(cwd, SNAPSHOT));
    await writeJson(join(cwd, MANIFEST), { ...manifest, ...contents });
    await writeClusterKeys(pkiDir(cwd), keys);
    const archive = new Pack({ cwd, gzip: { level: 1 }, portable: true });
    for (const entry of ENTRIES) archive.add(entry);
    const packed = join(cwd, 'packed');
    await pipeline(archive.end(), createWriteStream(packed, { mode: 0o600, flush: true }));
    await openBackup(packed, join(cwd, 'check'));
    await link(packed, file);
  });
}
