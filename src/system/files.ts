import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from './errors.ts';
import { randomText } from './random.ts';

/** Gives undefined where the file or folder that `reading` needs does not exist. */
export async function unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

export function readText(path: string): Promise<string | undefined> {
  return unlessMissing(readFile(path, 'utf8'));
}

/** Reads a JSON file that Slipway wrote itself. */
export async function readJson<T>(path: string): Promise<T | undefined> {
  const text = await readText(path);
  return text === undefined ? undefined : (JSON.parse(text) as T);
}

export async function listFolder(path: string): Promise<string[]> {
  return ((await unlessMissing(readdir(path))) ?? []).sort();
}

async function swapIn(path: string, content: string | Uint8Array, mode: number): Promise<void> {
  const draft = join(dirname(path), `.draft-${randomText(12)}`);
  try {
    await writeFile(draft, content, { mode, flag: 'wx', flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

const lastWrites = new Map<string, Promise<void>>();

/**
 * Replaces a file, or a link, whole or not at all, and makes its folder. Writes to one path keep the order of the calls.
 * write-file-atomic will not do: when the disk fills part way through, it puts the cut file in place and says nothing.
 */
export function writeWhole(
  path: string,
  content: string | Uint8Array,
  mode = 0o644,
  folderMode = 0o777,
): Promise<void> {
  const write = async (): Promise<void> => {
    await mkdir(dirname(path), { recursive: true, mode: folderMode });
    await swapIn(path, content, mode);
  };
  const writing = (lastWrites.get(path) ?? Promise.resolve()).then(write, write).finally(() => {
    if (lastWrites.get(path) === writing) lastWrites.delete(path);
  });
  lastWrites.set(path, writing);
  return writing;
}

/** Only its owner can read it. */
export function writePrivate(path: string, content: string): Promise<void> {
  return writeWhole(path, content, 0o600, 0o700);
}

export function writeJson(path: string, value: unknown): Promise<void> {
  return writePrivate(path, `${JSON.stringify(value, null, 2)}\n`);
}
