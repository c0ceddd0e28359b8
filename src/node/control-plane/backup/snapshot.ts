import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { MINUTE } from '../../../system/duration.ts';
import type { ControlPlaneConfig } from '../../control-plane-config.ts';
import { commandLine, etcdPlace, type Flags } from '../flags.ts';
import { findValue, readSpan, type Span } from './bolt.ts';

/** An etcd on this host. `member` is its name on a real master. */
export interface LocalEtcd extends Pick<ControlPlaneConfig, 'dataDir' | 'binDir' | 'address'> {
  readonly member?: string;
}

export const SNAPSHOT_TIMEOUT = 10 * MINUTE;
/** etcd ends a snapshot with its SHA-256. */
const DIGEST_LENGTH = 32;
const CREDENTIALS: Flags = { cacert: 'pki/etcd-ca.crt', cert: 'pki/etcd-client.pem', key: 'pki/etcd-client.pem' };

async function etcdctl(etcd: LocalEtcd, words: readonly string[], flags: Flags, signal: AbortSignal): Promise<void> {
  const access = { endpoints: etcdPlace(etcd, etcd.member).clients, ...(etcd.member === undefined ? {} : CREDENTIALS) };
  const args = [...words, ...commandLine({ ...access, ...flags })];
  const options = { cwd: etcd.dataDir, env: {}, timeout: SNAPSHOT_TIMEOUT, signal };
  await promisify(execFile)(join(etcd.binDir, 'etcdctl'), args, options).catch((cause: Error & { stderr?: string }) => {
    const said = cause.stderr?.trim().split('\n').at(-1) || cause.message;
    throw new Error(`etcdctl ${words.slice(0, 2).join(' ')} failed: ${said}`, { cause });
  });
}

async function withFile<T>(path: string, flags: string, work: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, flags);
  return work(file).finally(() => file.close());
}

/** Where the database says up to which revision its history is gone. */
async function compactionMark(file: FileHandle): Promise<Span> {
  const span = await findValue(file, 'meta', 'finishedCompactRev');
  if (span) return { at: span.at, length: 8 };
  throw new Error(
    "etcd lost its quorum before its first compaction, so this snapshot's revision could not be advanced",
  );
}

/** Saves this member's data, which it can give even without a quorum. */
export async function saveSnapshot(etcd: LocalEtcd, file: string, signal: AbortSignal): Promise<void> {
  // It drops no history, and leaves the mark that a restore moves. It fails where there is a later mark already.
  await etcdctl(etcd, ['compaction', '1'], { physical: true, 'command-timeout': '3s' }, signal).catch(() => undefined);
  await etcdctl(etcd, ['snapshot', 'save', file], {}, signal);
}

/** Throws unless the file is whole, and is a database that can be restored. */
export function verifySnapshot(path: string): Promise<void> {
  return withFile(path, 'r', async (file) => {
    const length = (await file.stat()).size - DIGEST_LENGTH;
    if (length <= 0) throw new Error("etcd's snapshot is empty");
    const hash = createHash('sha256');
    await pipeline(file.createReadStream({ end: length - 1, autoClose: false }), hash);
    if (!(await readSpan(file, { at: length, length: DIGEST_LENGTH })).equals(hash.read() as Buffer))
      throw new Error("etcd's snapshot does not match its checksum");
    await compactionMark(file);
  });
}

/**
 * Clients that outlive a restore hold versions that the snapshot never reached, and would miss changes without a word.
 * etcd starts at its compaction mark if that is ahead of its data, so moving the mark makes every one of them list again.
 * It goes by the clock, and so also gets past an earlier restore of the same snapshot.
 */
function advanceRevision(database: string): Promise<void> {
  return withFile(database, 'r+', async (file) => {
    const mark = await compactionMark(file);
    const bytes = await readSpan(file, mark);
    bytes.writeBigUInt64BE(BigInt(Math.max(Number(bytes.readBigUInt64BE()) + 1e9, Date.now() * 100)));
    await file.write(bytes, 0, mark.length, mark.at);
    await file.sync();
  });
}

/** Replaces a stopped etcd's data with the snapshot, as a new cluster of one member. */
export async function restoreSnapshot(etcd: LocalEtcd, file: string, signal: AbortSignal): Promise<void> {
  const { name, peers } = etcdPlace(etcd, etcd.member);
  const [fresh, live] = [join(etcd.dataDir, 'etcd.restored'), join(etcd.dataDir, 'etcd')];
  await rm(fresh, { recursive: true, force: true });
  const cluster = { 'initial-cluster': `${name}=${peers}`, 'initial-cluster-token': randomUUID() };
  const flags = { name, 'data-dir': fresh, 'initial-advertise-peer-urls': peers, ...cluster };
  await etcdctl(etcd, ['snapshot', 'restore', file], flags, signal);
  await advanceRevision(join(fresh, 'member/snap/db'));
  await rm(live, { recursive: true, force: true });
  await rename(fresh, live);
}
