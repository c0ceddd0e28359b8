// A release folder is all that a host needs in order to take a release: plain files, and their checksums.
// It lies in a shelf, under the release's name. How it gets there is the platform's business.
import { randomUUID } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import { copyFile, mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import pMap from 'p-map';
import { messageOf, SlipwayError } from '../system/errors.ts';
import { listFolder, readJson, writeJson } from '../system/files.ts';
import { sha256Of } from './cache.ts';
import { PROGRAMS } from './programs.ts';
import { nameOf, parseRelease, type Release } from './releases.ts';

/** Written last, so a folder without it is not there yet. */
export const MANIFEST = 'release.json';

export const InRelease = { programs: 'bin', entry: 'app/slipway.js', images: 'images' } as const;

interface Manifest {
  readonly image: string;
  /** The SHA-256 of each file, by its path in the folder. */
  readonly files: Readonly<Record<string, string>>;
}

export interface Contents {
  readonly binDir: string;
  /** The folder that holds Slipway itself. */
  readonly appDir: string;
  readonly images: readonly string[];
}

export function releaseFolder(shelf: string, release: Release): string {
  return join(shelf, nameOf(release));
}

/** The releases that have arrived, the highest revision first. */
export async function releasesOn(shelf: string): Promise<Release[]> {
  return (await listFolder(shelf))
    .flatMap((name) => parseRelease(name) ?? [])
    .filter((release) => existsSync(join(releaseFolder(shelf, release), MANIFEST)))
    .sort((a, b) => b.revision - a.revision);
}

/** A writer that was killed leaves its unfinished copies, which are named for its process. */
async function removeUnfinished(folder: string): Promise<void> {
  for (const name of await listFolder(folder)) {
    const writer = /^partial-(\d+)-/.exec(name)?.[1];
    if (writer && !existsSync(`/proc/${writer}`)) await rm(join(folder, name), { force: true });
  }
}

/** Fills a release folder, or repairs one. Each file is replaced whole, so hosts may be running from it. */
export async function writeRelease(
  shelf: string,
  release: Release,
  { binDir, appDir, images }: Contents,
  signal: AbortSignal,
): Promise<void> {
  const folder = releaseFolder(shelf, release);
  await removeUnfinished(folder);
  const sources = new Map<string, string>([
    ...PROGRAMS.map((name) => [join(InRelease.programs, name), join(binDir, name)] as const),
    ...(await readdir(appDir, { recursive: true })).map(
      (path) => [join(dirname(InRelease.entry), path), join(appDir, path)] as const,
    ),
    ...images.map((image) => [join(InRelease.images, basename(image)), image] as const),
  ]);
  const copy = async ([path, source]: [string, string]): Promise<[string, string][]> => {
    // A folder of the user's own may lack the programs that simulated nodes do not need.
    if (!existsSync(source) || !(await stat(source)).isFile()) return [];
    const [target, partial] = [join(folder, path), join(folder, `partial-${process.pid}-${randomUUID()}`)];
    await mkdir(dirname(target), { recursive: true });
    const [sha256] = await Promise.all([
      sha256Of(source, signal),
      copyFile(source, partial, constants.COPYFILE_FICLONE),
    ]);
    // Hosts boot from it, and flushing it now spares etcd the wait in the middle of the update.
    const written = await open(partial, 'r');
    await written.sync().finally(() => written.close());
    await rename(partial, target);
    return [[path, sha256]];
  };
  const files = Object.fromEntries((await pMap(sources, copy, { concurrency: 2 })).flat());
  await writeJson(join(folder, MANIFEST), { image: release.image, files } satisfies Manifest);
}

/** Checks Slipway's code, the given programs and, if asked, the images. Gives the images, or throws what is wrong. */
export async function verifyRelease(
  shelf: string,
  release: Release,
  wanted: { readonly programs: readonly string[]; readonly images: boolean },
  signal: AbortSignal,
): Promise<string[]> {
  const folder = releaseFolder(shelf, release);
  try {
    const manifest = await readJson<Partial<Manifest>>(join(folder, MANIFEST));
    if (!manifest) throw new Error('it has not been brought to this host, which `slipway upgrade --dir` does');
    if (manifest.image !== release.image) throw new Error(`${MANIFEST} is not that of ${release.image}`);
    const within = (part: string): string[] =>
      Object.keys(manifest.files ?? {}).filter((path) => path.startsWith(`${part}/`));
    const images = wanted.images ? within(InRelease.images) : [];
    const programs = wanted.programs.map((name) => join(InRelease.programs, name));
    for (const path of new Set([InRelease.entry, ...within(dirname(InRelease.entry)), ...programs, ...images])) {
      if (!existsSync(join(folder, path))) throw new Error(`${path} is missing`);
      if ((await sha256Of(join(folder, path), signal)) !== manifest.files?.[path])
        throw new Error(`${path} does not have the checksum that ${MANIFEST} gives`);
    }
    return images.map((path) => join(folder, path));
  } catch (cause) {
    signal.throwIfAborted();
    throw new SlipwayError('ReleaseDamaged', `the release in ${folder} cannot be used: ${messageOf(cause)}`, { cause });
  }
}
