import { resolve } from 'node:path';
import { messageOf, SlipwayError } from '../system/errors.ts';
import { listFolder } from '../system/files.ts';
import type { Log } from '../system/log.ts';
import { cacheFolder, cacheRoot, damagedPrograms } from './cache.ts';
import { CONTROL_PLANE_PROGRAMS, NODE_PROGRAMS, PROGRAMS, unavailable, wrongVersions } from './programs.ts';
import type { Release } from './releases.ts';

export interface Binaries {
  /** The folder that holds the programs. */
  readonly dir: string;
  /** Whether they were checked against their publisher's checksums. Those that the user supplies are not. */
  readonly verified: boolean;
}

interface Options {
  readonly binDir?: string;
  /** Real nodes are to run from them, so a named folder must hold every program. */
  readonly realNodes?: boolean;
  readonly log: Log;
  readonly signal: AbortSignal;
}

async function checkNamedFolder(dir: string, release: Release, { realNodes, signal }: Options): Promise<void> {
  const remedy = `Put the programs of ${release.version} there, or leave out --bin-dir and SLIPWAY_BIN_DIR to have them fetched.`;
  const present = await listFolder(dir).catch((error: unknown) => {
    throw unavailable('BinariesMissing', `cannot read ${dir}: ${messageOf(error)}`, remedy, error);
  });
  const required = ['etcd', ...CONTROL_PLANE_PROGRAMS];
  const missing = (realNodes ? PROGRAMS : required).filter((program) => !present.includes(program));
  if (missing.length > 0) throw unavailable('BinariesMissing', `${dir} lacks ${missing.join(', ')}`, remedy);

  const optional = NODE_PROGRAMS.filter((program) => present.includes(program));
  const wrong = await wrongVersions(dir, [...required, ...optional], release, signal);
  if (wrong.length > 0) throw unavailable('WrongBinaryVersion', `in ${dir}, ${wrong.join('; ')}`, remedy);
}

async function ensureCached(dir: string, release: Release, { log, signal }: Options): Promise<void> {
  try {
    if ((await damagedPrograms(dir, signal)).length === 0) return;
    // Loaded only on a miss, since a hit is on every install's critical path.
    const { fillCache } = await import('./fill-cache.ts');
    await fillCache(dir, release, log, signal);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof SlipwayError) throw error;
    const remedy = 'Set SLIPWAY_CACHE_DIR to a folder that you can write to, with 2 GB free.';
    throw unavailable('CacheUnusable', `cannot keep binaries in ${dir}: ${messageOf(error)}`, remedy, error);
  }
}

/** The variables that tell a daemon where releases come from, so that it fetches an update as this process would. */
export function sourceEnvironment(): Record<string, string> {
  const isSource = /^(SLIPWAY_\w+_MIRROR|(https?|no)_proxy|NODE_EXTRA_CA_CERTS)$/i;
  const sources = Object.entries(process.env).filter(([name]) => isSource.test(name));
  return { ...Object.fromEntries(sources), SLIPWAY_CACHE_DIR: cacheRoot() };
}

/** Gives a folder with the release's programs, fetching them if need be. Once aborted, it throws the signal's reason. */
export async function obtainBinaries(release: Release, options: Options): Promise<Binaries> {
  if (process.platform !== 'linux') {
    const remedy = 'Run this command on Linux, such as in a virtual machine. Commands that only read work here.';
    throw unavailable('UnsupportedSystem', `clusters need Linux, and this system is ${process.platform}`, remedy);
  }
  const named = options.binDir || process.env.SLIPWAY_BIN_DIR;
  const dir = named ? resolve(named) : cacheFolder(release);
  if (named) await checkNamedFolder(dir, release, options);
  else await ensureCached(dir, release, options);
  options.log.debug(`Using the binaries in ${dir}`);
  return { dir, verified: !named };
}
