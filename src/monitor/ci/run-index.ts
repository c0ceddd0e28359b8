import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../system/errors.ts';
import { encodeIndexFile, readIndexFile } from './index-file.ts';
import type { RunText } from './passages.ts';
import type { TextKind } from './query.ts';
import type { Run } from './runs.ts';
import { hashesOf } from './signature.ts';
import { isCurrent, isSettled, type Stamp } from './stamps.ts';

/**
 * The text of the runs under one directory, in a file for each run and kind of text. Each file checks itself, and one
 * that fails is made again from its run. So searches need no lock, and a torn write costs only time.
 */
export class RunIndex {
  /** Why the index could not be brought up to date, if it could not. */
  failure: string | undefined;
  readonly folder: string;
  readonly #root: string;
  readonly #alternatives: readonly (readonly number[])[];

  /** A match holds all the words of one of the `alternatives`. */
  constructor(cacheDir: string, root: string, alternatives: readonly (readonly string[])[]) {
    this.folder = join(cacheDir, createHash('sha256').update(realpathSync(root)).digest('hex').slice(0, 32));
    this.#root = root;
    this.#alternatives = alternatives.map((words) => words.flatMap(hashesOf));
  }

  /** The passages that may match, or undefined if the run has to be read. */
  candidates(run: Run, kind: TextKind): RunText | undefined {
    const runFolder = `${this.#root}/${run.job}/${run.id}`;
    try {
      return readIndexFile(this.#pathOf(run, kind), this.#alternatives, (stamp) => isCurrent(runFolder, stamp));
    } catch {
      return undefined;
    }
  }

  save(run: Run, kind: TextKind, text: RunText, stamps: readonly Stamp[], readAt: number): void {
    if (this.failure !== undefined || !stamps.every((stamp) => isSettled(stamp, readAt))) return;
    this.#change(() => {
      const path = this.#pathOf(run, kind);
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      // A search that is reading the old file keeps it.
      rmSync(path, { force: true, recursive: true });
      writeFileSync(path, encodeIndexFile(text, stamps), { mode: 0o600 });
    });
  }

  /** Drops what it holds of runs that are gone. */
  prune(builds: ReadonlyMap<string, readonly string[]>): void {
    if (!existsSync(this.folder)) return;
    const drop = (...path: string[]): void => rmSync(join(this.folder, ...path), { force: true, recursive: true });
    this.#change(() => {
      for (const job of readdirSync(this.folder, { withFileTypes: true })) {
        const ids = new Set(builds.get(job.name));
        if (ids.size === 0 || !job.isDirectory()) drop(job.name);
        else {
          for (const file of readdirSync(join(this.folder, job.name)))
            if (!ids.has(file.slice(0, file.lastIndexOf('.')))) drop(job.name, file);
        }
      }
    });
  }

  #pathOf({ job, id }: Run, kind: TextKind): string {
    return `${this.folder}/${job}/${id}.${kind}`;
  }

  #change(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.failure = messageOf(error);
    }
  }
}
