import { existsSync, watch } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { listFolder, readJson, writeJson } from '../../system/files.ts';
import type { Log } from '../../system/log.ts';
import { Bell } from '../../system/waiting.ts';
import { HostPath } from './layout.ts';
import { runProgram } from './programs.ts';
import { waitFor } from './wait.ts';

/** How each archive's import went, by its path on the host. An archive never changes under its name. */
export type ImportResults = Record<string, { readonly error?: string }>;

const RETRY = 10 * SECOND;

export async function listArchives(folder: string): Promise<string[]> {
  return (await listFolder(folder)).filter((name) => name.endsWith('.tar')).map((name) => join(folder, name));
}

export async function importArchive(archive: string, signal: AbortSignal): Promise<void> {
  const args = ['--address', HostPath.containerdSocket, '--namespace', 'k8s.io', 'images', 'import', archive];
  await runProgram('ctr', args, signal);
}

/** Imports the host's image archives into containerd, each once, in the order of their names. */
export class ImageLoader {
  readonly #log: Log;
  /** Undefined until every archive has been tried. */
  #results: ImportResults | undefined;

  constructor(log: Log) {
    this.#log = log;
  }

  async run(signal: AbortSignal): Promise<void> {
    const bell = new Bell();
    await mkdir(HostPath.userImages, { recursive: true });
    watch(HostPath.userImages, { signal }, bell.ring);
    while (!signal.aborted) {
      try {
        await waitFor('containerd', () => existsSync(HostPath.containerdSocket), signal);
        this.#results = await this.#importNew(signal);
      } catch (error) {
        if (!signal.aborted) this.#log.error(`cannot import images: ${messageOf(error)}`);
      }
      await bell.wait(RETRY, signal);
    }
  }

  /** Waits until pods will find their images. A user's broken archive does not hold the node back; ours does. */
  loaded(signal: AbortSignal): Promise<void> {
    const check = (): boolean => {
      for (const [archive, { error }] of Object.entries(this.#results ?? {})) {
        if (error && archive.startsWith(HostPath.releaseImages)) throw new Error(error);
      }
      return this.#results !== undefined;
    };
    return waitFor("containerd to import this host's images", check, signal);
  }

  async #importNew(signal: AbortSignal): Promise<ImportResults> {
    const archives = (await Promise.all([HostPath.releaseImages, HostPath.userImages].map(listArchives))).flat();
    const earlier = Object.entries((await readJson<ImportResults>(HostPath.importedImages)) ?? {});
    const results = Object.fromEntries(earlier.filter(([archive]) => archives.includes(archive)));
    for (const archive of archives) {
      if (results[archive] && !results[archive].error) continue;
      const error = await importArchive(archive, signal).then(() => undefined, messageOf);
      signal.throwIfAborted();
      if (error) this.#log.error(error);
      else this.#log.info(`imported ${archive}`);
      results[archive] = { error };
      await writeJson(HostPath.importedImages, results);
    }
    return results;
  }
}
