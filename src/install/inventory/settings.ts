import type { InputProblem } from '../../system/errors.ts';
import { readLiteral } from './python-literal.ts';
import { isScalar, type Sourced, UNSAFE, type Value, type Variables, VAULT } from './values.ts';

/** Turns a variable's value into a setting, or gives undefined if the value is not what is `expected`. */
export interface Form<T> {
  readonly expected: string;
  /** The part of the value that counts, if not all of it does. A template in the rest does no harm. */
  pick?(value: Value): Value;
  read(value: Value): T | undefined;
}

/** Problems by place and wording, since a variable of a group comes up once for each of its hosts. */
export class Problems<T extends InputProblem = InputProblem> {
  readonly #found = new Map<string, T>();

  add(problem: T): void {
    this.#found.set(JSON.stringify([problem.file, problem.line, problem.path, problem.message]), problem);
  }

  list(): T[] {
    return [...this.#found.values()].sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0));
  }
}

/** A single value as Python prints it, which is how a playbook passes it on. */
export function textOf(value: Value): string | undefined {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return isScalar(value) && value !== null ? String(value) : undefined;
}

/** A template turns text that spells a list or a mapping into one, so playbooks accept both. */
export function structureOf(value: Value): Value {
  return typeof value === 'string' ? readLiteral(value) : value;
}

export const TEXT: Form<string> = { expected: 'a single value', read: textOf };

export const SWITCH: Form<boolean> = {
  expected: 'true or false',
  read(value) {
    const text = textOf(value) ?? '';
    if (/^(true|yes|on|1)$/i.test(text)) return true;
    return /^(false|no|off|0)$/i.test(text) ? false : undefined;
  },
};

export const LABELS: Form<Record<string, string>> = {
  expected: `a mapping of labels, such as "{'region': 'infra'}"`,
  read(value) {
    const mapping = structureOf(value);
    if (!(mapping instanceof Map) || ![...mapping.values()].every(isScalar)) return undefined;
    return Object.fromEntries([...mapping].map(([key, item]) => [key, textOf(item) ?? '']));
  },
};

function whyUnknown(value: Value): string | undefined {
  if (typeof value === 'string') {
    return /\{[{%#]/.test(value) ? 'is a Jinja template, which Slipway does not evaluate' : undefined;
  }
  if (isScalar(value)) return undefined;
  if (Array.isArray(value)) return value.map(whyUnknown).find(Boolean);
  if (value.has(VAULT)) return 'is encrypted with Ansible Vault, which Slipway does not decrypt';
  return value.has(UNSAFE) ? undefined : whyUnknown([...value].flat());
}

/** One host's variables, read as settings. What cannot be read goes to `problems`, and counts as not set. */
export class Settings {
  readonly #variables: Variables;
  readonly #problems: Problems;
  readonly #asked = new Set<string>();

  constructor(variables: Variables, problems: Problems) {
    this.#variables = variables;
    this.#problems = problems;
  }

  /** Of several spellings, the first that is set counts. */
  get<T>(form: Form<T>, ...names: string[]): Sourced<T> | undefined {
    for (const name of names) this.#asked.add(name);
    const name = names.find((candidate) => (this.#variables.get(candidate)?.value ?? null) !== null) ?? '';
    const variable = this.#variables.get(name);
    if (!name || !variable) return undefined;
    const { file, line } = variable;
    const given = form.pick?.(variable.value) ?? variable.value;
    const unknown = whyUnknown(given);
    const value = unknown ? undefined : form.read((given instanceof Map && given.get(UNSAFE)) || given);
    if (value !== undefined) return { value, file, line };
    const message = unknown ? `${unknown}; write the value itself` : `must be ${form.expected}`;
    this.#problems.add({ file, line, path: name, message });
    return undefined;
  }

  /** The variables that nobody has asked for. */
  unread(): Variables {
    return new Map([...this.#variables].filter(([name]) => !this.#asked.has(name)));
  }
}
