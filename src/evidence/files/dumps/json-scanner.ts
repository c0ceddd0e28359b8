import { type DocumentScanner, Draft, type Emit } from './fragment.ts';

export const JSON_START = /^\s*(\[\s*$|(\[\s*)?\{\s*("|$))/;

/** What may stand between strings and brackets: white space, punctuation, numbers, true, false and null. */
const FILLER = /[\s,:\d.+\-Eaeflnrstu]*/y;
const STRING_STOP = /["\\\n]/g;

/** Finds a document's items and its end by counting brackets. It gives up at the first thing that cannot be JSON. */
export class JsonScanner implements DocumentScanner {
  readonly #emit: Emit;
  readonly #frame: Draft;
  #item: Draft | undefined;
  #list: { readonly depth: number; readonly head: string } | undefined;
  #inItems = false;
  #depth = 0;
  #inString = false;
  /** A backslash was the last character of the piece before. */
  #escaped = false;
  /** The start of the latest string of the outermost object, which before a bracket is its key. */
  #key = '';
  #piece = '';
  /** How much of the piece has gone into a draft. */
  #kept = 0;

  constructor(line: number, emit: Emit) {
    this.#emit = emit;
    this.#frame = new Draft(line);
  }

  take(piece: string, line: number): string | undefined {
    this.#piece = piece;
    this.#kept = 0;
    for (let at = this.#nextToken(0); at < piece.length; at = this.#nextToken(at + 1)) {
      const token = piece[at];
      if (token === '"') this.#toggleString();
      else if (token === '{' || token === '[') this.#open(at, line);
      else if (token === '}' || token === ']') this.#close(at);
      else return this.#stopAt(at);
      if (this.#depth === 0) return this.#stopAt(at + 1);
    }
    this.#keepUpTo(piece.length);
    return undefined;
  }

  #keepUpTo(end: number): void {
    (this.#item ?? (this.#inItems ? undefined : this.#frame))?.add(this.#piece.slice(this.#kept, end));
    this.#kept = end;
  }

  #stopAt(end: number): string {
    this.#keepUpTo(end);
    return this.#piece.slice(end);
  }

  #nextToken(from: number): number {
    if (!this.#inString) {
      FILLER.lastIndex = from;
      return FILLER.test(this.#piece) ? FILLER.lastIndex : this.#piece.length;
    }
    const end = this.#stringEnd(from);
    if (this.#depth === 1) this.#key += this.#piece.slice(from, Math.min(end, from + 8));
    return end;
  }

  #stringEnd(from: number): number {
    STRING_STOP.lastIndex = from + (this.#escaped ? 1 : 0);
    this.#escaped = false;
    while (STRING_STOP.test(this.#piece)) {
      if (this.#piece[STRING_STOP.lastIndex - 1] !== '\\') return STRING_STOP.lastIndex - 1;
      this.#escaped = ++STRING_STOP.lastIndex > this.#piece.length;
    }
    return this.#piece.length;
  }

  #toggleString(): void {
    this.#inString = !this.#inString;
    if (this.#inString) this.#key = '';
  }

  #open(at: number, line: number): void {
    if (this.#inItems && this.#depth === this.#list?.depth) {
      this.#keepUpTo(at);
      this.#item = new Draft(line);
    } else if (this.#piece[at] === '[' && (this.#depth === 0 || (this.#depth === 1 && this.#key === 'items'))) {
      this.#keepUpTo(at + 1);
      this.#list = { depth: this.#depth + 1, head: this.#list?.head ?? this.#frame.text };
      this.#inItems = true;
    }
    this.#depth++;
  }

  #close(at: number): void {
    this.#depth--;
    if (this.#item && this.#depth === this.#list?.depth) {
      this.#keepUpTo(at + 1);
      this.#endItem(false);
    } else if (this.#inItems && !this.#item) {
      this.#keepUpTo(at);
      this.#inItems = false;
    }
  }

  #endItem(unfinished: boolean): void {
    if (!this.#item) return;
    const { text, line } = this.#item;
    this.#emit({ syntax: 'json', part: 'item', text, line, head: this.#list?.head, unfinished });
    this.#item = undefined;
  }

  finish(): void {
    this.#endItem(true);
    const { text, line } = this.#frame;
    this.#emit({ syntax: 'json', part: this.#list ? 'frame' : 'document', text, line, unfinished: this.#depth > 0 });
  }
}
