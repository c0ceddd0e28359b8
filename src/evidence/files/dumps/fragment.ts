import { inMib, Limits } from '../limits.ts';

/** A piece of the input that can be parsed alone, so that no list is ever held whole. */
export interface Fragment {
  readonly syntax: 'yaml' | 'json' | 'text';
  /** An `item` of a list, the `frame` that is left of a list without its items, or any other `document`. */
  readonly part: 'item' | 'frame' | 'document';
  readonly text: string;
  readonly line: number;
  /** For an item: the frame, as far as it came before the items. */
  readonly head?: string;
  /** The input stopped before this was seen to end. */
  readonly unfinished?: boolean;
}

export type Emit = (fragment: Fragment) => void;

/** Takes one document apart, a line at a time. */
export interface DocumentScanner {
  /** Takes a line, or a further piece of a long one. Once the document is over, it gives back what it did not use. */
  take(piece: string, line: number, startsLine: boolean): string | undefined;
  finish(): void;
}

/** The text of a fragment as it is collected. */
export class Draft {
  readonly line: number;
  readonly #pieces: string[] = [];
  #length = 0;

  constructor(line: number) {
    this.line = line;
  }

  add(piece: string): void {
    this.#length += piece.length;
    if (this.#length > Limits.objectBytes) {
      throw new Error(`the object at line ${this.line} is over the limit of ${inMib(Limits.objectBytes)}`);
    }
    if (this.#pieces.push(piece) > Limits.objectLines) {
      throw new Error(`the object at line ${this.line} is over the limit of ${Limits.objectLines} lines`);
    }
  }

  /** A copy, so that what is parsed from it keeps no chunk of the input alive. */
  get text(): string {
    return this.#pieces.join('');
  }
}
