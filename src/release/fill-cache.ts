import { chmod, mkdir, mkdtemp, open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { formatDuration, MINUTE, SECOND } from '../system/duration.ts';
import { hasCode, messageOf } from '../system/errors.ts';
import { listFolder } from '../system/files.ts';
import type { Log } from '../system/log.ts';
import { pause, scoped } from '../system/waiting.ts';
import { damagedPrograms, sealFolder } from './cache.ts';
import { findMicromamba, installFromCondaForge } from './conda-forge.ts';
import { download, hasMirror } from './downloads.ts';
import { KUBERNETES_PROGRAMS, type Order, PROGRAMS, unavailable, wrongVersions } from './programs.ts';
import type { Release } from './releases.ts';

/** A killed process's lock is taken over once it has gone this long without being renewed. */
const LOCK_STALE_MS = 5 * SECOND;
const FILL_LIMIT_MS = 60 * MINUTE;

async function acquire(
  dir: string,
  log: Log,
  signal: AbortSignal,
  onCompromised: (error: Error) => void,
): Promise<() => Promise<void>> {
  for (let attempt = 0; ; attempt++) {
    signal.throwIfAborted();
    try {
      return await lock(dir, { stale: LOCK_STALE_MS, update: SECOND, onCompromised });
    } catch (error) {
      if (!hasCode(error, 'ELOCKED')) throw error;
    }
    if (attempt === 0) log.info(`Waiting for another process to finish filling ${dir}...`);
    await pause(100, signal);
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

async function repair(dir: string, release: Release, log: Log, signal: AbortSignal): Promise<void> {
  const damaged = await damagedPrograms(dir, signal);
  if (damaged.length === 0) return;
  if ((await listFolder(dir)).length > 0) log.warn(`Repairing ${dir}; missing or altered: ${damaged.join(', ')}`);

  // Only the lock's holder writes here, so anything already there is what a killed process left.
  const staging = `${dir}.partial`;
  const clear = (): Promise<void> => rm(staging, { recursive: true, force: true, maxRetries: 5 });
  await clear();
  await mkdir(staging);
  try {
    const scratch = await mkdtemp(join(staging, 'fill-'));
    await fetchInto(dir, { release, into: join(scratch, 'programs'), scratch, log, signal });
  } finally {
    await clear();
  }
  await sealFolder(dir, signal);
}

/** Makes the folder whole. Of several processes that ask at once, one fetches and the others wait for it. */
export async function fillCache(dir: string, release: Release, log: Log, parent: AbortSignal): Promise<void> {
  await mkdir(dir, { recursive: true });
  await scoped(parent, FILL_LIMIT_MS, async (signal, end) => {
    try {
      const unlock = await acquire(dir, log, signal, end);
      await repair(dir, release, log, signal).finally(unlock);
    } catch (error) {
      if (!signal.aborted) throw error;
      const remedy = `Run the command again. Fetching may take at most ${formatDuration(FILL_LIMIT_MS)}.`;
      throw unavailable('FetchStopped', `filling ${dir} stopped: ${messageOf(signal.reason)}`, remedy, error);
    }
  });
}
