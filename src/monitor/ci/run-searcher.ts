import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Answer } from './answers.ts';
import { findMatches, lengthOf } from './matches.ts';
import type { Extract } from './passages.ts';
import { TimeLimit } from './pattern.ts';
import type { TextKind } from './query.ts';
import type { Question, RunIndex } from './run-index.ts';
import type { Run } from './runs.ts';

/** Runs are matched in batches, since each setting of the time limit starts a thread. */
const BATCH = { runs: 500, characters: 4e6 };

/** Answers one question for run after run: from an earlier answer, from the index, or from the run's own files. */
export class RunSearcher {
  readonly #root: string;
  readonly #question: Question;
  readonly #index: RunIndex | undefined;
  readonly #signal: AbortSignal | undefined;
  readonly #timeLimit = new TimeLimit();

  constructor(root: string, question: Question, index?: RunIndex, signal?: AbortSignal) {
    this.#root = root;
    this.#question = question;
    this.#index = index;
    this.#signal = signal;
  }

  /** Answers for as many of the runs from `start` as fit a batch, and for one at least. */
  async batch(runs: readonly Run[], start: number, limit: number): Promise<[Run, Answer][]> {
    await breathe(undefined, { signal: this.#signal });
    const batch: { run: Run; known?: Answer; texts: Extract[] }[] = [];
    let characters = 0;
    for (const run of runs.slice(start, start + BATCH.runs)) {
      const known = this.#index?.answer(run, limit);
      const texts: Extract[] = [];
      for (const kind of known ? [] : this.#question.kinds)
        texts.push(this.#index?.text(run, kind) ?? (await this.#read(run, kind)));
      batch.push({ run, known, texts });
      for (const { passages } of texts) for (const { lines } of passages) characters += lengthOf(lines);
      if (characters > BATCH.characters) break;
    }
    return this.#timeLimit.run(characters, () =>
      batch.map(({ run, known, texts }) => [run, known ?? this.#match(run, texts, limit)]),
    );
  }

  /** The XML parser is loaded only here, since a search that the index answers does not need it. */
  async #read(run: Run, kind: TextKind): Promise<Extract> {
    const { extract } = await import('./passages.ts');
    await breathe(undefined, { signal: this.#signal });
    const text = extract(join(this.#root, run.job, run.id), kind);
    this.#index?.keepText(run, kind, text);
    return text;
  }

  #match(run: Run, texts: readonly Extract[], limit: number): Answer {
    const { pattern, context } = this.#question;
    const passages = texts.flatMap((text) => text.passages);
    const answer = {
      matches: findMatches(passages, pattern, context, limit),
      limit,
      problems: texts.flatMap(({ problems }) => problems),
      stamps: texts.every(({ stamps }) => stamps) ? texts.flatMap(({ stamps = [] }) => stamps) : undefined,
    };
    this.#index?.keepAnswer(run, answer);
    return answer;
  }
}
