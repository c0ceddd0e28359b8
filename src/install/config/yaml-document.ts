import {
  constructFromEvents,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  mergeTag,
  nullCoreTag,
  parseEvents,
  YAMLException,
} from 'js-yaml';
import { InvalidInput } from '../../system/errors.ts';
import { formatPath, isCollection, outwards, type Path } from './field-path.ts';
import { unfilledPlaceholder } from './wording.ts';

const MAX_BYTES = 8 * 1024 * 1024;
const MAX_DEPTH = 32;
const MAX_ALIASES = 20_000;
/** Counted with aliases expanded. 5,000 bare-metal hosts with their network settings take about half. */
const MAX_VALUES = 500_000;

/** Scalars stay text until the schema knows what they are, so that `name: 007` and `type: 4.20` lose nothing. */
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

export interface YamlDocument {
  /** A tree of objects, arrays and strings that shares no part, with undefined where the file has null or `''`. */
  readonly root: Record<PropertyKey, unknown>;
  /** The line of a field or, if the file does not spell it out, of the nearest field around it. */
  readonly lineOf: (path: Path) => number;
}

export function invalidConfig(problems: InvalidInput['problems']): InvalidInput {
  return new InvalidInput('InvalidInstallConfig', problems);
}

function startOf(event: Event): number {
  if (event.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart;
  return 'start' in event ? event.start : -1;
}

interface OpenCollection {
  readonly path: Path;
  readonly isList: boolean;
  children: number;
  key: string;
}

/** Paths are kept in lower case, so that a key still has its line once its case has been corrected. */
function indexLines(text: string, events: readonly Event[]): Map<string, number> {
  const lines = new Map<string, number>();
  const open: OpenCollection[] = [];
  let [line, scanned] = [1, 0];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) open.pop();
    if (event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) continue;
    for (const start = startOf(event); scanned < start; scanned++) if (text[scanned] === '\n') line++;

    const parent = open.at(-1);
    let path: Path = [];
    if (parent) {
      const isKey = !parent.isList && parent.children % 2 === 0;
      if (isKey) parent.key = event.type === EVENT_ID.SCALAR ? getScalarValue(text, event).slice(0, 100) : '';
      path = [...parent.path, parent.isList ? parent.children : parent.key];
      if (isKey || parent.isList) lines.set(formatPath(path).toLowerCase(), line);
      parent.children++;
    } else if (event.type === EVENT_ID.MAPPING) lines.set('', line);
    if ('start' in event) open.push({ path, isList: event.type === EVENT_ID.SEQUENCE, children: 0, key: '' });
  }
  return lines;
}

/** Copies the value with its aliases expanded, which is where a small file can turn out to be huge or endless. */
function expand(document: unknown, tooLarge: (reason: string) => Error): unknown {
  let [values, characters] = [0, 0];
  const copy = (value: unknown, depth: number): unknown => {
    if (typeof value === 'string') characters += value.length;
    if (++values > MAX_VALUES) throw tooLarge(`holds more than ${MAX_VALUES} values`);
    if (characters > MAX_BYTES) throw tooLarge(`holds more than ${MAX_BYTES >> 20} MiB of text`);
    if (depth > MAX_DEPTH) throw tooLarge(`is nested more than ${MAX_DEPTH} deep`);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    if (!isCollection(value)) return value || undefined;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item, depth + 1)]));
  };
  return copy(document, 0);
}

/** The parser's snippet and the names that it quotes are left out: an unquoted password can be read as a tag or alias. */
function describeSyntaxError({ reason, mark }: YAMLException, text: string): string {
  const line = text.split('\n')[mark?.line ?? -1] ?? '';
  const placeholder = unfilledPlaceholder(/password|secret|proxy/i.test(line) ? '' : line.replace(/(^|\s)#.*/, ''));
  if (placeholder) return placeholder;
  if (/^[^#'"]*\{[{%]/.test(line)) return 'not valid YAML: this looks like a template that was not filled in';
  if (/^ *\t/.test(line)) return 'not valid YAML: the line is indented with a tab; use spaces';
  if (!/\b(tag|alias)\b/.test(reason)) return `not valid YAML: ${reason}`;
  return 'not valid YAML: an unknown tag or alias; put a value that starts with ! or * in quotes';
}

export function readYamlDocument(source: string, file: string): YamlDocument {
  const refusal = (message: string, line?: number): Error => invalidConfig([{ file, line, path: '', message }]);
  if (Buffer.byteLength(source) > MAX_BYTES) throw refusal(`the file is larger than ${MAX_BYTES >> 20} MiB`);
  if (source.includes('\0')) throw refusal('the file is not UTF-8 text; save it as UTF-8');
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  try {
    const events = parseEvents(text, { maxDepth: MAX_DEPTH });
    const limits = { maxAliases: MAX_ALIASES, maxTotalMergeKeys: MAX_VALUES };
    const documents = constructFromEvents(events, { source: text, schema: SCHEMA, ...limits }).filter(Boolean);
    if (documents.length === 0) throw refusal('the file is empty');
    if (documents.length > 1)
      throw refusal(`the file holds ${documents.length} YAML documents; an install-config is one`);
    const root = expand(documents[0], (reason) => refusal(`with its aliases expanded, the file ${reason}`));
    if (!isCollection(root) || Array.isArray(root))
      throw refusal('the file must be a mapping, as in "apiVersion: v1"', 1);

    const lines = indexLines(text, events);
    const lineOf = (path: Path): number =>
      outwards(path)
        .map((field) => lines.get(formatPath(field).toLowerCase()))
        .find(Boolean) ?? 1;
    return { root, lineOf };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw refusal(describeSyntaxError(error, text), error.mark && error.mark.line + 1);
  }
}
