// A user's regular expression: checked, analysed for the index, and run under a time limit.
import { setFlagsFromString } from 'node:v8';
import { createContext, Script } from 'node:vm';
import { SECOND } from '../../system/duration.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';

const MAX_LENGTH = 4096;
/** An escape, a class, a quantifier, or any one character. */
const TOKEN =
  /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[a-zA-Z]|k<\w+>|\d+|.)|\[(?:\\.|[^\]\\])*\]|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gs;
/** What other dialects give a meaning, and JavaScript would take for plain letters. */
const FOREIGN = /^\\(?![bBdDsSwWfnrtv]$)[a-zA-Z]$|^\[.*\[:\^?[a-z]+:\]$/s;

function refuse(pattern: string, why: string): SlipwayError {
  return new SlipwayError('BadPattern', `cannot search for ${JSON.stringify(pattern.slice(0, 200))}: ${why}`, {
    exit: Exit.usage,
    remedy: 'Patterns are JavaScript regular expressions. Put a backslash before punctuation that is meant as text.',
  });
}

export function compile(pattern: string): RegExp {
  if (pattern.length > MAX_LENGTH) throw refuse(pattern, `it is over the limit of ${MAX_LENGTH} characters`);
  const source = pattern.replace(/^\(\?i\)/, '');
  const tokens = source.match(TOKEN)?.flatMap((token) => [token, ...(token.match(/\\[pP\\]/g) ?? [])]);
  const foreign = tokens?.find((token) => FOREIGN.test(token));
  if (foreign) throw refuse(pattern, `${foreign} is not supported`);
  // Where it can, V8 then finishes a search that backtracks too much with an engine that never does.
  setFlagsFromString('--enable-experimental-regexp-engine-on-excessive-backtracks');
  try {
    return new RegExp(source, source === pattern ? 's' : 'is');
  } catch (error) {
    throw refuse(pattern, messageOf(error).replace(/^.*: /s, ''));
  }
}

/**
 * For each alternative of the expression, words that every match of it holds.
 * Whatever is not plain ASCII text outside all groups only ends a word, so the answer errs on the safe side.
 */
export function requiredWords({ source }: RegExp): string[][] {
  const alternatives: string[][] = [];
  let words: string[] = [];
  let word = '';
  let depth = 0;
  for (const token of [...(source.match(TOKEN) ?? []), '|']) {
    if (token === '(') depth++;
    if (depth === 0 && /^(?:\\(?![a-zA-Z\d])|(?![$()*+.?[^|]))[ -~]$/.test(token)) {
      word += token.at(-1);
      continue;
    }
    words.push(/^[*+?{]/.test(token) ? word.slice(0, -1) : word);
    word = '';
    if (token === ')') depth--;
    if (token === '|' && depth === 0) {
      alternatives.push(words.filter(Boolean));
      words = [];
    }
  }
  return alternatives;
}

const HEAD_START = 3 * SECOND;
/** A sound expression gets through a hundred times as much. */
const CHARACTERS_PER_MS = 5000;

/** Stops expressions that take far longer than their text is long. */
export class TimeLimit {
  readonly #script = new Script('work()');
  readonly #context = createContext();
  #left = HEAD_START;

  /** `work` must only compute, since it may be ended at any point. */
  run<T>(characters: number, work: () => T): T {
    // Time that was saved earlier is not kept, or a large search would be slow to give up.
    this.#left = Math.min(this.#left, HEAD_START) + characters / CHARACTERS_PER_MS;
    this.#context.work = work;
    const started = performance.now();
    try {
      return this.#script.runInContext(this.#context, { timeout: Math.max(1, Math.ceil(this.#left)) }) as T;
    } catch (error) {
      // The error comes from the other context, so it is no instance of our Error.
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      throw new SlipwayError('PatternTooSlow', 'the regular expression takes too long to match, and was stopped', {
        exit: Exit.usage,
        remedy: 'Avoid a repeat within a repeat, such as (a+)+, and a leading .*',
      });
    } finally {
      this.#left -= performance.now() - started;
    }
  }
}
