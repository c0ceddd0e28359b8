import { createHash } from 'node:crypto';
import { createReadStream, lstatSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { readJson, writeWhole } from '../system/files.ts';
import { PROGRAMS } from './programs.ts';
import type { Release } from './releases.ts';

/** Written last, so a folder without it was never filled. */
const MANIFEST = 'manifest.json';

interface Entry {
  readonly sha256: string;
  /** The file's state when it last had that checksum. While this holds, the file need not be read. */
  readonly stamp: string | undefined;
}
type Manifest = Record<string, Entry | undefined>;

export function cacheRoot(): string {
  const { SLIPWAY_CACHE_DIR, XDG_CACHE_HOME = '' } = process.env;
  const root =
    SLIPWAY_CACHE_DIR || join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(homedir(), '.cache'), 'slipway');
  return resolve(root);
}

export function cacheFolder(release: Release): string {
  return join(cacheRoot(), `${release.version}-${process.arch}`);
}

export async function sha256Of(path: string, signal: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest('hex');
}

/** Undefined unless it is an executable plain file. Any write moves the change time, and nothing can set it back. */
function stampOf(path: string): string | undefined {
  const file = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return file?.isFile() && file.mode & 0o100n ? `${file.ino}:${file.size}:${file.ctimeNs}` : undefined;
}

async function readManifest(dir: string): Promise<Manifest> {
  try {
    return (await readJson<Manifest>(join(dir, MANIFEST))) ?? {};
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}

function writeManifest(dir: string, manifest: Manifest): Promise<void> {
  return writeWhole(join(dir, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
}

/** Records the programs in the folder as good. */
export async function sealFolder(dir: string, signal: AbortSignal): Promise<void> {
  const manifest: Manifest = {};
  for (const program of PROGRAMS) {
    const path = join(dir, program);
    manifest[program] = { stamp: stampOf(path), sha256: await sha256Of(path, signal) };
  }
  await writeManifest(dir, manifest);
}

/** The programs that are missing from the folder, or are not as they were when it was sealed. */
export async function damagedPrograms(dir: string, signal: AbortSignal): Promise<string[]> {
  const manifest = await readManifest(dir);
  const damaged: string[] = [];
  const restamped: Manifest = {};
  for (const program of PROGRAMS) {
    const path = join(dir, program);
    const [entry, stamp] = [manifest[program], stampOf(path)];
    if (!entry || stamp === undefined) damaged.push(program);
    else if (stamp === entry.stamp) continue;
    else if ((await sha256Of(path, signal)) === entry.sha256) restamped[program] = { ...entry, stamp };
    else damaged.push(program);
  }
  if (damaged.length === 0 && Object.keys(restamped).length > 0) {
    // A cache that was copied or restored is read in full once; one that is read-only, every time.
    await writeManifest(dir, { ...manifest, ...restamped }).catch(() => undefined);
  }
  return damaged;
}
