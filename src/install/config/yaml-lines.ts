import { EVENT_ID, type Event, getScalarValue, YAMLException } from 'js-yaml';
import { formatPath, outwards, type Path } from './field-path.ts';

const MERGE_KEY = '<<';

type NodeEvent = Extract<Event, { anchorStart: number }>;

interface OpenCollection {
  readonly path: Path;
  /** A mapping's keys so far; a list has none. */
  readonly keys: Set<string> | undefined;
  children: number;
  key: string;
}

function startOf(event: NodeEvent): number {
  if (event.type === EVENT_ID.SCALAR) return event.valueStart;
  return event.type === EVENT_ID.ALIAS ? event.anchorStart : event.start;
}

/** In lower case, so that a key still has its line once its case has been corrected. */
function idOf(path: Path): string {
  return formatPath(path).toLowerCase();
}

/** Where each field of a YAML document stands in its text. */
export class LineIndex {
  /** Keys that a mapping has more than once. */
  readonly duplicates: Path[] = [];
  readonly #text: string;
  readonly #lines = new Map<string, number>();
  readonly #anchors = new Map<string, Path>();
  /** For a field that takes its content from elsewhere, by alias or by merge: the fields that it takes it from. */
  readonly #sources = new Map<string, Path[]>();

  constructor(text: string, events: readonly Event[]) {
    this.#text = text;
    const open: OpenCollection[] = [];
    let [line, scanned] = [1, 0];
    for (const event of events) {
      if (event.type === EVENT_ID.POP) open.pop();
      if (event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) continue;
      for (const start = startOf(event); scanned < start; scanned++) if (text[scanned] === '\n') line++;
      const path = this.#place(event, open.at(-1), line);
      this.#noteAnchor(event, path);
      if ('start' in event) {
        open.push({ path, keys: event.type === EVENT_ID.MAPPING ? new Set() : undefined, children: 0, key: '' });
      }
    }
  }

  /** The line of a field or, if the file does not spell it out, of the nearest field around it. */
  readonly lineOf = (path: Path): number => {
    const enclosing = outwards(path);
    const borrowed = enclosing.flatMap((field) =>
      (this.#sources.get(idOf(field)) ?? []).map((source) => [...source, ...path.slice(field.length)]),
    );
    return [path, ...borrowed, ...enclosing].map((field) => this.#lines.get(idOf(field))).find(Boolean) ?? 1;
  };

  #place(event: NodeEvent, parent: OpenCollection | undefined, line: number): Path {
    if (!parent) {
      if (event.type === EVENT_ID.MAPPING) this.#lines.set('', line);
      return [];
    }
    const { keys } = parent;
    const position = parent.children++;
    if (keys && position % 2 === 1) return [...parent.path, parent.key];

    // `{{ name }}` is such a key. The parser refuses it too, but does not say where.
    if (keys && 'start' in event) YAMLException.throwAt(this.#text, event.start, 'a key must be a single value');
    if (keys) parent.key = event.type === EVENT_ID.SCALAR ? getScalarValue(this.#text, event) : '';
    const path = [...parent.path, keys ? parent.key : position];
    if (keys?.has(parent.key) && parent.key !== MERGE_KEY) this.duplicates.push(path);
    keys?.add(parent.key);
    this.#lines.set(idOf(path), line);
    return path;
  }

  #noteAnchor(event: NodeEvent, path: Path): void {
    if (event.anchorStart < 0) return;
    const name = this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type !== EVENT_ID.ALIAS) {
      this.#anchors.set(name, path);
      return;
    }
    const source = this.#anchors.get(name);
    const id = idOf(path.includes(MERGE_KEY) ? path.slice(0, path.lastIndexOf(MERGE_KEY)) : path);
    const sources = this.#sources.get(id) ?? [];
    if (source) sources.push(source);
    this.#sources.set(id, sources);
  }
}
