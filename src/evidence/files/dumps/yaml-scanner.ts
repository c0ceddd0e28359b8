import { type DocumentScanner, Draft, type Emit } from './fragment.ts';

/** The keys with which `oc` begins an object or a list, or an item that was copied out of one. */
export const YAML_START = /^ *(- )?(apiVersion|kind|metadata|items|action):(\s|$)/;
/** How people mark what they left out of a paste. */
export const ELISION = /^ *[[(<]?(\.{3,}|…|snip)[\])>]? *\r?$/m;

const KEY = /^(?!error:)([a-z][\w-]*):(\s|$)/;
const ITEMS = /^items:\s*$/;
const SPACE = 0x20;
const DASH = 0x2d;

function indentOf(line: string): number {
  let indent = 0;
  while (line.charCodeAt(indent) === SPACE) indent++;
  return indent;
}

function startsItem(line: string, indent: number): boolean {
  return line.charCodeAt(indent) === DASH && !(line.charCodeAt(indent + 1) > SPACE);
}

/**
 * Finds a document's items and its end by indentation alone. That is sound, since YAML indents every further line of
 * a value, whatever its style, more than the key or dash that it belongs to.
 */
export class YamlScanner implements DocumentScanner {
  readonly #emit: Emit;
  readonly #indent: number;
  readonly #frame: Draft;
  readonly #keys = new Set<string>();
  /** The document is a bare sequence, so it has no frame. */
  readonly #bare: boolean;
  #inItems: boolean;
  #list: { readonly indent: number; readonly head: string } | undefined;
  #item: Draft | undefined;

  constructor(first: string, line: number, emit: Emit) {
    this.#emit = emit;
    this.#indent = indentOf(first);
    this.#frame = new Draft(line);
    this.#bare = startsItem(first, this.#indent);
    this.#inItems = this.#bare;
  }

  take(piece: string, line: number, startsLine: boolean): string | undefined {
    const indent = indentOf(piece);
    const current = this.#item ?? this.#frame;
    if (!startsLine || this.#isInner(indent) || piece.trim() === '') current.add(piece);
    else if (this.#inItems && indent >= this.#indent && startsItem(piece, indent)) this.#startItem(piece, line, indent);
    else if (piece[indent] === '#' || ELISION.test(piece)) current.add('\n');
    else if (indent < this.#indent || !this.#takeOwnLine(piece, indent)) return piece;
    return undefined;
  }

  #isInner(indent: number): boolean {
    return this.#item && this.#list ? indent > this.#list.indent : !this.#inItems && indent > this.#indent;
  }

  #startItem(piece: string, line: number, indent: number): void {
    this.#endItem(false);
    this.#list = { indent, head: this.#list?.head ?? this.#frame.text };
    this.#item = new Draft(line);
    this.#item.add(piece);
  }

  /** A key that comes again starts the next document, as when two dumps are joined with `cat`. */
  #takeOwnLine(piece: string, indent: number): boolean {
    const content = piece.slice(indent);
    if (this.#bare) return false;
    if (indent === this.#indent && !startsItem(piece, indent)) {
      const key = KEY.exec(content)?.[1];
      if (key === undefined || this.#keys.has(key)) return false;
      this.#keys.add(key);
    }
    this.#endItem(false);
    this.#inItems = ITEMS.test(content);
    this.#frame.add(piece);
    return true;
  }

  #endItem(unfinished: boolean): void {
    if (!this.#item) return;
    const { text, line } = this.#item;
    this.#emit({ syntax: 'yaml', part: 'item', text, line, head: this.#list?.head, unfinished });
    this.#item = undefined;
  }

  finish(): void {
    // `oc` writes a list's kind after its items.
    const isList = this.#keys.has('items');
    const unfinished = isList && !this.#keys.has('kind');
    this.#endItem(unfinished);
    if (this.#bare) return;
    const { text, line } = this.#frame;
    this.#emit({ syntax: 'yaml', part: isList ? 'frame' : 'document', text, line, unfinished });
  }
}
