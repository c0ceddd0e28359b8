// Pods and Events are nearly all of a cluster's YAML, and searching one is many times faster than parsing it.
import { EVENT_REASONS, TROUBLED_POD } from '../../kinds.ts';
import type { Fragment } from './fragment.ts';

const NOTABLE_EVENT = new RegExp(EVENT_REASONS.join('|'));
/** All that is read from `metadata`, `spec` and `status` of a Pod that is not in trouble. */
const POD_FIELDS = 'name|namespace|creationTimestamp|deletionTimestamp|nodeName|phase|conditions';

/**
 * Gives a fragment that yields the same facts for less parsing, or nothing if it yields none. JSON parses fast enough
 * as it is.
 */
export function abridged(fragment: Fragment): Fragment | undefined {
  const { syntax, text } = fragment;
  if (syntax !== 'yaml') return fragment;
  const indent = /^ *(- +)?/.exec(text)?.[0].length ?? 0;
  if (hasKind(text, indent, 'Event')) return NOTABLE_EVENT.test(text) ? fragment : undefined;
  if (!hasKind(text, indent, 'Pod') || TROUBLED_POD.test(text)) return fragment;
  return { ...fragment, text: text.replace(otherFields(indent + 2), '') };
}

/** The line of an object's own kind is the one that is indented as its first key is. */
function hasKind(text: string, indent: number, kind: string): boolean {
  const line = `\n${' '.repeat(indent)}kind: ${kind}`;
  return text.includes(`${line}\n`) || text.includes(`${line}\r\n`);
}

/** A key at this indent, with the lines of its value: those indented further, its own dashes, and blank ones. */
function otherFields(indent: number): RegExp {
  const key = String.raw`\n {${indent}}(?!(?:${POD_FIELDS}):)\w+:[^\n]*`;
  return new RegExp(String.raw`${key}(?:\n {${indent}}[ -][^\n]*|\n *\r?(?=\n))*`, 'g');
}
