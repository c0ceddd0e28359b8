import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode, messageOf } from '../../system/errors.ts';
import { type Answer, type Answers, type Ending, encodeAnswers, readAnswers } from './answers.ts';
import { encodeIndexFile, FORMAT, readIndexFile } from './index-file.ts';
import type { Extract } from './passages.ts';
import { requiredWords } from './pattern.ts';
import type { TextKind } from './query.ts';
import { type Builds, FINISHED, type Run, readRun, runOf } from './runs.ts';
import { hashesOf } from './signature.ts';
import { isCurrent, type Stamp, stampOf } from './stamps.ts';

/** All that decides what a search finds in a run. */
export interface Question {
  readonly pattern: RegExp;
  readonly kinds: readonly TextKind[];
  readonly context: number;
}

const QUESTIONS_KEPT = 50;

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

function keyOf({ job, id }: Pick<Run, 'job' | 'id'>): string {
  return `${job}/${id}`;
}

function remove(path: string): void {
  rmSync(path, { force: true, recursive: true });
}

/**
 * The index of one runs directory, as one search uses it: the text of each run, and the answers of recent searches.
 * Each file checks itself, and one that fails is made again. So searches need no lock, and a torn write costs only time.
 */
export class RunIndex {
  /** Why the index could not be brought up to date, if it could not. */
  failure: string | undefined;
  readonly folder: string;
  readonly #root: string;
  readonly #alternatives: readonly (readonly number[])[];
  readonly #answersFile: string;
  readonly #answers: Answers;
  /** Of the runs that this search has had to read. */
  readonly #endings = new Map<string, Ending>();
  #answersChanged = false;
  /** How many of the answers are of runs that this search has asked about. */
  #answered = 0;

  constructor(cacheDir: string, root: string, { pattern, kinds, context }: Question) {
    this.folder = join(cacheDir, digest(realpathSync(root)));
    this.#root = root;
    this.#alternatives = requiredWords(pattern).map((words) => words.flatMap(hashesOf));
    this.#answersFile = join(this.folder, 'answers', digest([FORMAT, context, kinds, pattern].join(' ')));
    this.#answers = readAnswers(this.#answersFile);
  }

  /** Gives what `readRun` does. */
  run(job: string, id: string): Run | undefined {
    const key = keyOf({ job, id });
    const [folder, known] = [`${this.#root}/${key}`, this.#answers.get(key)];
    const kept = known?.ending;
    if (kept && isCurrent(folder, [FINISHED, kept[2]])) return runOf(job, id, kept[0], kept[1]);
    // The stamp is taken first, so that a change during the reading shows next time.
    const stamp = stampOf(folder, FINISHED);
    const run = readRun(this.#root, job, id);
    if (run && stamp) {
      this.#endings.set(key, [run.finished, run.result, stamp[1]]);
      if (known) this.keepAnswer(run, known);
    }
    return run;
  }

  /** The earlier answer, if the run is as it was and the answer holds its first `limit` matches. */
  answer(run: Run, limit: number): Answer | undefined {
    const known = this.#answers.get(keyOf(run));
    if (known) this.#answered++;
    const isEnough = known && (known.limit >= limit || known.matches.length < known.limit);
    return isEnough && known.stamps?.every(this.#checker(run)) ? known : undefined;
  }

  keepAnswer(run: Run, answer: Answer): void {
    if (!answer.stamps) return;
    const key = keyOf(run);
    this.#answers.set(key, { ...answer, ending: this.#endings.get(key) ?? this.#answers.get(key)?.ending });
    this.#answersChanged = true;
  }

  /** The passages that may match, or undefined if the run has to be read. */
  text(run: Run, kind: TextKind): Extract | undefined {
    try {
      return readIndexFile(this.#textFile(run, kind), this.#alternatives, this.#checker(run));
    } catch {
      return undefined;
    }
  }

  keepText(run: Run, kind: TextKind, text: Extract): void {
    const { stamps } = text;
    if (stamps) this.#write(this.#textFile(run, kind), () => encodeIndexFile(text, stamps));
  }

  /** Saves the answers if any has changed, and then drops what it holds of runs that are gone. */
  finish(builds: Builds): void {
    for (const key of this.#answers.size > this.#answered ? this.#answers.keys() : []) {
      const [job = '', id = ''] = key.split('/');
      if (!builds.get(job)?.has(id)) this.#answersChanged = this.#answers.delete(key);
    }
    if (!this.#answersChanged) return;
    this.#write(this.#answersFile, () => encodeAnswers(this.#answers));
    this.#change(() => this.#dropOldAnswers());
    this.#change(() => this.#dropTexts(builds));
  }

  #dropOldAnswers(): void {
    const folder = dirname(this.#answersFile);
    const files = readdirSync(folder).map((name) => ({ name, written: statSync(join(folder, name)).mtimeMs }));
    for (const { name } of files.sort((a, b) => b.written - a.written).slice(QUESTIONS_KEPT))
      remove(join(folder, name));
  }

  #dropTexts(builds: Builds): void {
    const folder = join(this.folder, 'text');
    for (const job of readdirSync(folder)) {
      const ids = builds.get(job);
      if (!ids) remove(join(folder, job));
      else {
        for (const file of readdirSync(join(folder, job)))
          if (!ids.has(file.slice(0, file.lastIndexOf('.')))) remove(join(folder, job, file));
      }
    }
  }

  #checker(run: Run): (stamp: Stamp) => boolean {
    const folder = `${this.#root}/${keyOf(run)}`;
    return (stamp) => isCurrent(folder, stamp);
  }

  #textFile(run: Run, kind: TextKind): string {
    return `${this.folder}/text/${keyOf(run)}.${kind}`;
  }

  #write(path: string, content: () => Buffer): void {
    this.#change(() => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      // A search that is reading the old file keeps it.
      remove(path);
      writeFileSync(path, content(), { mode: 0o600 });
    });
  }

  #change(work: () => void): void {
    try {
      if (this.failure === undefined) work();
    } catch (error) {
      // What is missing was never made, or another search has just removed it.
      if (!hasCode(error, 'ENOENT')) this.failure = messageOf(error);
    }
  }
}
