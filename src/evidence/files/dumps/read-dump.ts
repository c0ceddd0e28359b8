import { StringDecoder } from 'node:string_decoder';
import type { Manifest, Resource } from '../../../api/meta.ts';
import type { Chunks } from '../archives/byte-reader.ts';
import type { Fragment } from './fragment.ts';
import { OverLimit, parseFragment } from './parse.ts';
import { abridged } from './shortcut.ts';
import { Splitter } from './splitter.ts';

type Type = Pick<Resource, 'apiVersion' | 'kind'>;

export interface DumpListener {
  object(object: Manifest, line: number): void;
  /** A list was read to its end, and nothing in it was lost. `types` are those of the objects that it gave. */
  list(types: readonly Type[]): void;
  /** Is offered each item of a list that has no kind, and gives true if it takes it. */
  untyped?(item: Record<string, unknown>, line: number): boolean;
  /** Whatever is no Kubernetes object. */
  text(text: string, line: number): void;
  lost(reason: string, line: number): void;
}

export interface DumpOptions {
  /** What the file's place in a collection says it holds. A program wrote such a file, and nobody trimmed it. */
  readonly type?: Type;
  /** Mends an object that is not in the API's own form. */
  readonly restore?: (value: Record<string, unknown>) => Record<string, unknown>;
  /** Keeps what healthy Pods ask of a node too. */
  readonly routineToo?: boolean;
}

const LOOKS_TYPED = /\bapiVersion"?: *\S/;

/** Reads `-o yaml` and `-o json` output from among other text. What came before an error has been passed on. */
export async function readDump(content: Chunks, listener: DumpListener, options: DumpOptions = {}): Promise<void> {
  const decoder = new StringDecoder('utf8');
  const splitter = new Splitter();
  const reader = new FragmentReader(listener, options);
  for await (const chunk of content) {
    // A byte order mark also turns up in the middle, where files were joined. Web pages indent with no-break spaces.
    await reader.read(splitter.write(decoder.write(chunk).replaceAll('\ufeff', '').replaceAll('\u00a0', ' ')));
  }
  await reader.read(splitter.end());
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The API server leaves the type out of a list's items, and names it at the top. */
function itemType(head = ''): Type | undefined {
  const top = head.slice(0, 1000);
  const kind = /\bkind"?: *"?(\w+)List\b/.exec(top)?.[1];
  const apiVersion = /\bapiVersion"?: *"?([\w./-]+)/.exec(top)?.[1];
  return kind && apiVersion ? { apiVersion, kind } : undefined;
}

class ListSoFar {
  items = 0;
  whole = true;
  taken = false;
  readonly types = new Map<string, Type>();
}

class FragmentReader {
  readonly #listener: DumpListener;
  readonly #options: DumpOptions;
  #list = new ListSoFar();

  constructor(listener: DumpListener, options: DumpOptions) {
    this.#listener = listener;
    this.#options = options;
  }

  async read(fragments: readonly Fragment[]): Promise<void> {
    for (const fragment of fragments) {
      if (fragment.syntax === 'text') this.#listener.text(fragment.text, fragment.line);
      else if (this.#isCut(fragment)) this.#lose(fragment, 'it is cut short');
      else await this.#parse(fragment);
      if (fragment.part === 'item') this.#list.items++;
      else if (fragment.syntax !== 'text' || this.#list.items > 0) this.#list = new ListSoFar();
    }
  }

  /** YAML that is cut may still parse, and mislead. But people also trim the end off what they paste. */
  #isCut({ syntax, part, text, unfinished = false }: Fragment): boolean {
    if (syntax === 'json' || part === 'frame') return unfinished;
    const midLine = !text.endsWith('\n');
    return this.#options.type ? unfinished || midLine : unfinished && midLine && this.#list.items > 0;
  }

  async #parse(fragment: Fragment): Promise<void> {
    const needed = abridged(fragment, this.#options.routineToo);
    if (!needed) return;
    let value: unknown;
    try {
      value = await parseFragment(needed);
    } catch (error) {
      if (error instanceof OverLimit) this.#refuse(fragment, error.message);
      else this.#lose(fragment, `it is not valid ${fragment.syntax.toUpperCase()}`);
      return;
    }
    if (fragment.part !== 'item' && isRecord(value) && 'items' in value) this.#endList(value, fragment);
    else if (fragment.part !== 'frame') this.#pass(value, fragment);
  }

  #endList({ items, metadata }: Record<string, unknown>, frame: Fragment): void {
    // The scanner takes the items out of a list, unless they are in flow style or behind an alias.
    for (const item of Array.isArray(items) ? items : []) {
      this.#pass(item, { ...frame, part: 'item', text: '', head: frame.text });
    }
    const firstPage = isRecord(metadata) && Boolean(metadata.continue);
    if (this.#list.whole && !firstPage) this.#listener.list([...this.#list.types.values()]);
  }

  #pass(value: unknown, { text, line, head }: Fragment): void {
    const fields = isRecord(value) ? (this.#options.restore?.(value) ?? value) : {};
    const object = fields.kind ? fields : { ...fields, ...(itemType(head) ?? this.#options.type) };
    const { apiVersion, kind } = object;
    if (typeof apiVersion === 'string' && typeof kind === 'string' && 'metadata' in object) {
      this.#list.types.set(`${apiVersion} ${kind}`, { apiVersion, kind });
      this.#listener.object(object as Manifest, line);
    } else if (this.#listener.untyped?.(fields, line)) {
      this.#list.taken = true;
    } else {
      this.#list.whole = false;
      this.#listener.text(text, line);
    }
  }

  #refuse({ line }: Fragment, reason: string): void {
    this.#list.whole = false;
    this.#listener.lost(reason, line);
  }

  /** Text that only began like a dump is no loss, and even a broken dump may hold messages that can be read as text. */
  #lose(fragment: Fragment, reason: string): void {
    const { part, text, line, head = '' } = fragment;
    const told = part === 'frame' && !this.#list.whole;
    if (!told && (this.#options.type || this.#list.taken || LOOKS_TYPED.test(head) || LOOKS_TYPED.test(text)))
      this.#refuse(fragment, reason);
    if (!this.#options.type && (part !== 'frame' || this.#list.items === 0)) this.#listener.text(text, line);
  }
}
