import type { Evidence, ObjectRef } from './report.ts';
import type { Conditioned, Fact, Sourced } from './snapshot.ts';
import { excerpt } from './wording.ts';

export type Urgency = 'act' | 'wait' | 'note';

/** Something that one finding takes away and another depends on. These are the edges of the cause graph. */
export type Impact =
  | 'api'
  | 'status'
  | 'hosts'
  | 'instances'
  | 'joining'
  | 'links'
  | 'serving'
  | 'machines'
  | 'master'
  | 'node'
  | 'workers'
  | 'network'
  | 'images'
  | 'drain'
  | 'node-config'
  | 'pools'
  | 'update'
  | 'install'
  | 'bootstrap'
  | 'placement'
  | 'missing-workers'
  | `placement:${string}`
  | `code:${string}`
  | `operator:${string}`
  | `unavailable:${string}`
  | `pods:${string}`;

/** What one rule saw, before symptoms are folded under their causes. */
export interface Finding {
  readonly code: string;
  readonly urgency: Urgency;
  /** A headline, then any detail after a colon. It holds no age, so it stays the same while nothing changes. */
  readonly message: string;
  /** What it adds to the message of a cause that it turns out to be a symptom of. The default is its own message. */
  readonly detail?: string;
  readonly remedy: string;
  readonly objects: readonly ObjectRef[];
  readonly symptoms?: readonly ObjectRef[];
  readonly evidence: readonly Evidence[];
  /** No amount of waiting cures it. */
  readonly final?: boolean;
  /** It says only that something is wrong, so any other cause explains it. */
  readonly general?: boolean;
  readonly breaks?: readonly Impact[];
  /** It is a symptom of a finding that breaks one of these. The first that is broken wins. */
  readonly needs?: readonly Impact[];
}

export const EVIDENCE_SHOWN = 8;

export function when(applies: boolean, ...impacts: Impact[]): Impact[] {
  return applies ? impacts : [];
}

export function refs(kind: string, facts: readonly { name: string; namespace?: string }[]): ObjectRef[] {
  return facts.map(({ name, namespace }) => (namespace ? { kind, name, namespace } : { kind, name }));
}

/** Text is quoted; an object is described. */
export function cite({ source, quote }: Sourced, description: string): Evidence {
  return { source, text: excerpt(quote ?? description) };
}

export function citeAll<T extends Sourced>(facts: readonly T[], describe: (fact: T) => string): Evidence[] {
  return facts.slice(0, EVIDENCE_SHOWN).map((fact) => cite(fact, describe(fact)));
}

export function citeCondition(fact: Conditioned, type: string): Evidence {
  const { status = 'absent', reason, message, source, quote } = fact.conditions[type] ?? {};
  const description = `${fact.name} ${type}=${status}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : ''}`;
  return cite(source ? { source, quote } : fact, description);
}

export function holds({ conditions }: Conditioned, type: string, status = 'True'): boolean {
  return conditions[type]?.status === status;
}

/** The end of an `oc` command that names the fact. */
export function target({ name, namespace }: Pick<Fact, 'name' | 'namespace'>, usualNamespace?: string): string {
  const place = namespace ?? usualNamespace;
  // A name from the input must not be able to add to a command that somebody copies.
  const word = (text: string): string => (/^\w[\w.:-]*$/.test(text) ? text : 'NAME');
  return place ? `${word(name)} -n ${word(place)}` : word(name);
}
