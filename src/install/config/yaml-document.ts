import {
  constructFromEvents,
  type Event,
  FAILSAFE_SCHEMA,
  mergeTag,
  nullCoreTag,
  parseEvents,
  YAMLException,
} from 'js-yaml';
import { InvalidInput } from '../../system/errors.ts';
import { isCollection } from './field-path.ts';
import { unfilledPlaceholder } from './wording.ts';
import { LineIndex } from './yaml-lines.ts';

const MAX_BYTES = 8 * 1024 * 1024;
const MAX_DEPTH = 32;
const MAX_ALIASES = 20_000;
/** Counted with aliases expanded. 5,000 bare-metal hosts with their network settings take about half. */
const MAX_VALUES = 500_000;
/** How much text may be parsed again for the sake of lines that are indented too little. */
const MAX_REPARSED = 2 * MAX_BYTES;

const SHALLOW_LINE = 'deficient indentation';

/** Scalars stay text until the schema knows what they are, so that `name: 007` and `type: 4.20` lose nothing. */
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

export interface YamlDocument {
  /** A tree of objects, arrays and strings that shares no part, with undefined where the file has null or `''`. */
  readonly root: Record<PropertyKey, unknown>;
  readonly lines: LineIndex;
}

export function invalidConfig(problems: InvalidInput['problems']): InvalidInput {
  return new InvalidInput('InvalidInstallConfig', problems);
}

/**
 * YAML wants the later lines of a quoted text or a `{...}` indented. Upstream's parser does not, and a pull secret
 * pasted as indented JSON relies on that. Such lines are given the indentation, which changes no value.
 */
function parseLeniently(original: string): { text: string; events: Event[] } {
  let text = original;
  let firstError: unknown;
  for (let parsed = 0; parsed <= MAX_REPARSED; parsed += text.length) {
    try {
      return { text, events: parseEvents(text, { maxDepth: MAX_DEPTH }) };
    } catch (error) {
      firstError ??= error;
      if (!(error instanceof YAMLException && error.mark && error.reason === SHALLOW_LINE)) break;
      const lineStart = text.lastIndexOf('\n', error.mark.position - 1) + 1;
      text = `${text.slice(0, lineStart)}${' '.repeat(16)}${text.slice(lineStart)}`;
    }
  }
  throw firstError;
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
  if (/^ *```/m.test(text)) return 'not valid YAML: remove the ``` lines around it';
  if (/(^ *|:)\u00A0/m.test(text)) return 'not valid YAML: it has no-break spaces, as pasted text can; use plain ones';
  if (reason === SHALLOW_LINE) return 'not valid YAML: a quote or bracket before this line may not be closed';
  if (!/\b(tag|alias)\b/.test(reason)) return `not valid YAML: ${reason}`;
  return 'not valid YAML: an unknown tag or alias; put a value that starts with ! or * in quotes';
}

export function readYamlDocument(source: string, file: string): YamlDocument {
  const refusal = (message: string, line?: number): Error => invalidConfig([{ file, line, path: '', message }]);
  if (Buffer.byteLength(source) > MAX_BYTES) throw refusal(`the file is larger than ${MAX_BYTES >> 20} MiB`);
  if (source.includes('\0')) throw refusal('the file is not UTF-8 text; save it as UTF-8');
  const normalised = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  try {
    const { text, events } = parseLeniently(normalised);
    const lines = new LineIndex(text, events);
    // `json` lets a repeated key through, to be reported along with the other errors.
    const options = { json: true, maxAliases: MAX_ALIASES, maxTotalMergeKeys: MAX_VALUES };
    const documents = constructFromEvents(events, { source: text, schema: SCHEMA, ...options }).filter(Boolean);
    if (documents.length === 0) throw refusal('the file is empty');
    if (documents.length > 1)
      throw refusal(`the file holds ${documents.length} YAML documents; an install-config is one`);
    const root = expand(documents[0], (reason) => refusal(`with its aliases expanded, the file ${reason}`));
    if (!isCollection(root) || Array.isArray(root))
      throw refusal('the file must be a mapping, as in "apiVersion: v1"', 1);
    return { root, lines };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw refusal(describeSyntaxError(error, normalised), error.mark && error.mark.line + 1);
  }
}
