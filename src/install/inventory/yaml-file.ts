import { constructFromEvents, type Event, parseEvents, YAMLException } from 'js-yaml';
import { LineIndex } from '../config/yaml-lines.ts';
import { MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES } from './limits.ts';
import { badInventory, type Mapping, type Origin, type Value, type Variables } from './values.ts';
import { ANSIBLE_JSON_SCHEMA, ANSIBLE_SCHEMA } from './yaml-schema.ts';

export interface YamlFile {
  readonly root: Mapping;
  originOf(path: readonly string[]): Origin;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Ansible's parser lets the later lines of a `[...]` or a quoted text start in any column, so they are moved right. */
function parse(text: string, budget = 2 * MAX_FILE_BYTES, retries = 1000): { text: string; events: Event[] } {
  try {
    return { text, events: parseEvents(text, { maxDepth: MAX_DEPTH }) };
  } catch (error) {
    const mark = error instanceof YAMLException && error.reason === 'deficient indentation' && error.mark;
    if (!mark || budget < 0 || retries === 0 || mark.position >= text.length) throw error;
    const lines = text.split('\n');
    return parse(lines.with(mark.line, `        ${lines[mark.line]}`).join('\n'), budget - text.length, retries - 1);
  }
}

/** Expands aliases, which is where a small file can turn out to be huge or endless, and makes every key text. */
function toValue(document: unknown, file: string): Value {
  let [values, characters] = [0, 0];
  const copy = (value: unknown, depth: number): Value => {
    if (typeof value === 'string') characters += value.length;
    if (++values > MAX_VALUES || characters > MAX_FILE_BYTES || depth > MAX_DEPTH) {
      throw badInventory({ file }, 'with its aliases expanded, the file is too large or nested too deep');
    }
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    if (value instanceof Map) return new Map([...value].map(([key, item]) => [String(key), copy(item, depth + 1)]));
    return value as Value;
  };
  return copy(document ?? null, 0);
}

/** The name of a tag or alias is left out: an unquoted password can be read as one. */
function explain({ reason, mark }: YAMLException, text: string): string {
  const line = text.split('\n')[mark?.line ?? -1] ?? '';
  if (/^ *\t/.test(line)) return 'indent with spaces, not tabs';
  if (text.startsWith('```')) return 'remove the ``` lines around it';
  if (/:\s+\{\{/.test(line)) return 'put a value that starts with {{ in quotes';
  return /\b(tag|alias)\b/.test(reason) ? 'an unknown tag or alias; quote a value that starts with ! or *' : reason;
}

/** Reads a file of YAML or JSON that holds one mapping, or nothing. */
export function readYamlFile(source: string, file: string): YamlFile {
  try {
    const { text, events } = parse(source);
    const { lineOf } = new LineIndex(text, events);
    const schema = isJson(source) ? ANSIBLE_JSON_SCHEMA : ANSIBLE_SCHEMA;
    const documents = constructFromEvents(events, { source: text, schema, json: true, maxTotalMergeKeys: MAX_VALUES });
    if (documents.length > 1)
      throw badInventory({ file }, `the file holds ${documents.length} YAML documents, not one`);
    const root = toValue(documents[0], file) ?? new Map();
    if (!(root instanceof Map))
      throw badInventory({ file, line: 1 }, 'the file must be a mapping, as in "name: value"');
    return { root, originOf: (path) => ({ file, line: lineOf(path) }) };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw badInventory({ file, line: error.mark && error.mark.line + 1 }, `not valid YAML: ${explain(error, source)}`);
  }
}

/** The entries of the mapping at `path`, each with its line. */
export function variablesIn(yaml: YamlFile, mapping: Mapping, path: readonly string[]): Variables {
  return new Map([...mapping].map(([name, value]) => [name, { ...yaml.originOf([...path, name]), value }]));
}
