// Slipway's own images, put together from this machine's programs, so that they need no compiler and no registry.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { cacheRoot } from '../../release/cache.ts';
import { MINUTE } from '../../system/duration.ts';
import { listFolder, unlessMissing } from '../../system/files.ts';
import { entryFile } from '../../system/self.ts';
import { findProgram, SYSTEM_PATH } from '../agent/programs.ts';
import { withLibraries } from './libraries.ts';
import { consoleImageName, PAUSE_IMAGE } from './names.ts';
import { type ImageSpec, writeImage } from './oci.ts';

export const PAUSE_PROGRAMS = ['env', 'sleep', 'mkdir', 'rm'];
const NOBODY = '65534:65534';
const APP = '/opt/slipway/app';
/** When an image is built, those unused for this long are removed: every build of Slipway has one as large as Node. */
const KEPT_UNUSED = 10 * MINUTE;

/** Each program and library keeps its path, so that one which finds its libraries beside itself still does. */
async function carrying(programs: readonly string[]): Promise<{ files: Record<string, string>; env: string[] }> {
  const paths = [...new Set((await Promise.all(programs.map(withLibraries))).flat())];
  const libraryFolders = new Set(paths.filter((path) => !programs.includes(path)).map(dirname));
  return {
    files: Object.fromEntries(paths.map((path) => [path, path])),
    env: [`PATH=${SYSTEM_PATH}`, `LD_LIBRARY_PATH=${[...libraryFolders].join(':')}`],
  };
}

async function pauseImage(): Promise<ImageSpec> {
  const { files, env } = await carrying(PAUSE_PROGRAMS.map((name) => findProgram(name) ?? name));
  // Where a pod shares its processes this is their init. With SIGCHLD ignored, the kernel reaps their orphans.
  const Cmd = ['env', '--ignore-signal=CHLD', 'sleep', 'infinity'];
  return { name: PAUSE_IMAGE, files, links: {}, config: { Cmd, Env: env, User: NOBODY } };
}

/** This very program, and the Node that runs it. */
async function consoleImage(name: string): Promise<ImageSpec> {
  const { files, env } = await carrying([process.execPath, '/usr/bin/env']);
  const product = dirname(entryFile());
  for (const path of await readdir(product, { recursive: true })) {
    if ((await stat(join(product, path))).isFile()) files[join(APP, path)] = join(product, path);
  }
  const links: Record<string, string> = { '/usr/local/bin/slipway': join(APP, basename(entryFile())) };
  if (!files['/usr/local/bin/node']) links['/usr/local/bin/node'] = process.execPath;
  return { name, files, links, config: { Cmd: ['slipway', '--help'], Env: env, User: NOBODY } };
}

/** The image's archive in the cache, built if any file in it has changed. Its name differs with its content. */
export async function cachedImage(spec: ImageSpec, cache: string): Promise<string> {
  const stats = await Promise.all(Object.values(spec.files).map((source) => stat(source)));
  const identity = JSON.stringify([spec, stats.map(({ size, ctimeMs }) => [size, ctimeMs])]);
  const key = createHash('sha256').update(identity).digest('hex').slice(0, 16);
  const archive = join(cache, `${basename(spec.name).replace(':', '-')}-${key}.tar`);
  if (existsSync(archive)) {
    await utimes(archive, new Date(), new Date());
    return archive;
  }
  await mkdir(cache, { recursive: true });
  await prune(cache);
  const work = await mkdtemp(join(cache, 'building-'));
  try {
    await writeImage(spec, work, join(work, 'image'));
    await rename(join(work, 'image'), archive);
    return archive;
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

/** Each host has a copy of its own, so nothing depends on what is removed here. */
async function prune(cache: string): Promise<void> {
  for (const name of await listFolder(cache)) {
    const stats = await unlessMissing(stat(join(cache, name)));
    if (stats && Date.now() - stats.mtimeMs > KEPT_UNUSED)
      await rm(join(cache, name), { recursive: true, force: true });
  }
}

/** The archives of a host's own images. The console's holds all of Node, so only a master is given it. */
export function builtInImages(release: string, isMaster: boolean): Promise<string[]> {
  const specs = [pauseImage(), ...(isMaster ? [consoleImage(consoleImageName(release))] : [])];
  return Promise.all(specs.map(async (spec) => cachedImage(await spec, join(cacheRoot(), 'images'))));
}
