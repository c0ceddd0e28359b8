// Pods and Events are nearly all of a cluster's YAML, and searching one is many times faster than parsing it.
import { EVENT_REASONS, TROUBLED_POD } from '../../kinds.ts';
import type { Fragment } from './fragment.ts';

const NOTABLE_EVENT = new RegExp(EVENT_REASONS.join('|'));
/** All that is read from `metadata`, `spec` and `status` of a Pod that is not in trouble. */
const POD_FIELDS = 'name|namespace|creationTimestamp|deletionTimestamp|nodeName|phase|conditions';

const OTHER_FIELDS = String.raw`(?!(?:${POD_FIELDS}):)\w+:[^\n]*`;
/** The bulk of a Pod, and of its containers. A label may have such a name too, but never a list or a mapping for its value. */
const POD_BULK = '(?:managedFields|volumes|containerStatuses|initContainerStatuses):[^\\n]*';
const CONTAINER_BULK = String.raw`(?:env|volumeMounts|command|args|\w+Probe|securityContext):\r?(?=\n +(?:- |\w+:\s))`;

/**
 * Gives a fragment that yields the same facts for less parsing, or nothing if it yields none. JSON parses fast enough
 * as it is. With `placement`, a Pod keeps what decides its room on a node, and which budgets count it.
 */
export function abridged(fragment: Fragment, placement = false): Fragment | undefined {
  const { syntax, text } = fragment;
  if (syntax !== 'yaml') return fragment;
  const indent = /^ *(- +)?/.exec(text)?.[0].length ?? 0;
  if (hasKind(text, indent, 'Event')) return NOTABLE_EVENT.test(text) ? fragment : undefined;
  if (!hasKind(text, indent, 'Pod') || TROUBLED_POD.test(text)) return fragment;
  return {
    ...fragment,
    text: placement ? withoutBulk(text, indent) : text.replace(fields(indent + 2, OTHER_FIELDS), ''),
  };
}

/** The line of an object's own kind is the one that is indented as its first key is. */
function hasKind(text: string, indent: number, kind: string): boolean {
  const line = `\n${' '.repeat(indent)}kind: ${kind}`;
  return text.includes(`${line}\n`) || text.includes(`${line}\r\n`);
}

/** Such a key at this indent, with the lines of its value: those indented further, its own dashes, and blank ones. */
function fields(indent: number, key: string): RegExp {
  return new RegExp(String.raw`\n {${indent}}${key}(?:\n {${indent}}[ -][^\n]*|\n *\r?(?=\n))*`, 'g');
}

function withoutBulk(text: string, indent: number): string {
  return text.replace(fields(indent + 2, POD_BULK), '').replace(fields(indent + 4, CONTAINER_BULK), '');
}
