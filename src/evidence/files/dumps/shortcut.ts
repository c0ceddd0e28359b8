import { EVENT_REASONS, TROUBLED_POD } from '../../kinds.ts';
import type { Fragment } from './fragment.ts';

const NOTABLE_EVENT = new RegExp(EVENT_REASONS.join('|'));

/** The line of an object's own kind is the one that is indented as its first key is. */
function hasKind(text: string, kind: string): boolean {
  const indent = /^ *(- +)?/.exec(text)?.[0].length ?? 0;
  const line = `\n${' '.repeat(indent)}kind: ${kind}`;
  return text.includes(`${line}\n`) || text.includes(`${line}\r\n`);
}

/**
 * Whether a fragment is sure to be a Pod or Event that no rule reads. These are nearly all of a cluster's YAML, and
 * searching one is many times faster than parsing it. JSON parses fast enough as it is.
 */
export function isRoutine({ syntax, text }: Fragment): boolean {
  if (syntax !== 'yaml') return false;
  if (hasKind(text, 'Pod')) return !TROUBLED_POD.test(text);
  return hasKind(text, 'Event') && !NOTABLE_EVENT.test(text);
}
