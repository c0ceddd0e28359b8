import { createHash } from 'node:crypto';
import { chmod, mkdir, mkdtemp, open, readlink, realpath, rename, rm, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { formatDuration, MINUTE } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import { listFolder, unlessMissing } from '../system/files.ts';
import { tryLock } from '../system/lock.ts';
import type { Log } from '../system/log.ts';
import { pause, scoped } from '../system/waiting.ts';
import { damagedPrograms, sealFolder } from './cache.ts';
import { findMicromamba, installFromCondaForge } from './conda-forge.ts';
import { download, hasMirror } from './downloads.ts';
import { KUBERNETES_PROGRAMS, type Order, PROGRAMS, unavailable, wrongVersions } from './programs.ts';
import type { Release } from './releases.ts';

const FILL_LIMIT_MS = 60 * MINUTE;

/** A lock reaches only across one network namespace of one machine, so its name says which, beside the folder. */
async function lockName(dir: string): Promise<string> {
  const scope = [hostname(), await readlink('/proc/self/ns/net'), await realpath(dir)];
  return createHash('sha256').update(scope.join('\n')).digest('hex').slice(0, 16);
}

async function acquire(lock: string, dir: string, log: Log, signal: AbortSignal): Promise<() => void> {
  for (let attempt = 0; ; attempt++) {
    signal.throwIfAborted();
    const unlock = await tryLock(`cache/${lock}`);
    if (unlock) return unlock;
    if (attempt === 0) log.info(`Waiting for another process to finish filling ${dir}...`);
    await pause(100, signal);
  }
}

/** Removes the scratch folders made under this lock, and those of other locks that are too old to be in use. */
async function sweep(dir: string, lock: string, log: Log): Promise<void> {
  const prefix = `${basename(dir)}.partial-`;
  for (const name of (await listFolder(dirname(dir))).filter((entry) => entry.startsWith(prefix))) {
    const path = join(dirname(dir), name);
    const age = Date.now() - ((await unlessMissing(stat(path)))?.mtimeMs ?? 0);
    if (!name.startsWith(prefix + lock) && age < FILL_LIMIT_MS) continue;
    // This fails while a killed process's micromamba is still writing there, and a later sweep then succeeds.
    await rm(path, { recursive: true, force: true, maxRetries: 2 }).catch((error: unknown) =>
      log.debug(messageOf(error)),
    );
  }
}

async function fetchPrograms(order: Order): Promise<void> {
  const micromamba = await findMicromamba();
  if (!micromamba) return download(order);
  try {
    await installFromCondaForge(micromamba, order);
  } catch (error) {
    if (order.signal.aborted || !hasMirror()) throw error;
    order.log.warn(`Using the mirror, since ${messageOf(error)}`);
    await download(order);
  }
}

async function makeDurableProgram(path: string): Promise<void> {
  await chmod(path, 0o755);
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

/** Files are replaced one by one, so that running clusters, and mounts of the folder, are left undisturbed. */
async function fetchInto(dir: string, order: Order): Promise<void> {
  const { into, release, signal } = order;
  await mkdir(into);
  await fetchPrograms(order);
  await Promise.all(PROGRAMS.map((program) => makeDurableProgram(join(into, program))));
  const wrong = await wrongVersions(into, ['etcd', ...KUBERNETES_PROGRAMS], release, signal);
  if (wrong.length > 0) {
    const remedy = 'Check what your mirror serves, or name a folder that holds the programs with --bin-dir.';
    throw unavailable('WrongBinaryVersion', `of the programs fetched, ${wrong.join('; ')}`, remedy);
  }
  signal.throwIfAborted();
  for (const program of PROGRAMS) await rename(join(into, program), join(dir, program));
}

async function repair(dir: string, lock: string, release: Release, log: Log, signal: AbortSignal): Promise<void> {
  const damaged = await damagedPrograms(dir, signal);
  if (damaged.length === 0) return;
  if ((await listFolder(dir)).length > 0) log.warn(`Repairing ${dir}; missing or altered: ${damaged.join(', ')}`);

  await sweep(dir, lock, log);
  const scratch = await mkdtemp(`${dir}.partial-${lock}-`);
  try {
    await fetchInto(dir, { release, into: join(scratch, 'programs'), scratch, log, signal });
  } finally {
    await sweep(dir, lock, log);
  }
  await sealFolder(dir, signal);
}

/** Makes the folder whole. Of several processes that ask at once, one fetches and the others wait for it. */
export async function fillCache(dir: string, release: Release, log: Log, parent: AbortSignal): Promise<void> {
  await mkdir(dir, { recursive: true });
  const lock = await lockName(dir);
  await scoped(parent, FILL_LIMIT_MS, async (signal) => {
    try {
      const unlock = await acquire(lock, dir, log, signal);
      await repair(dir, lock, release, log, signal).finally(unlock);
    } catch (error) {
      if (parent.aborted || !signal.aborted) throw error;
      const remedy = 'Use a faster mirror, or copy in a cache that was filled on another machine.';
      throw unavailable(
        'FetchTimedOut',
        `filling ${dir} took more than ${formatDuration(FILL_LIMIT_MS)}`,
        remedy,
        error,
      );
    }
  });
}
