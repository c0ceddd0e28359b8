import type { ObjectRef, Verdict } from '../../health/report.ts';
import { printable } from '../../system/text.ts';

export const VERDICT_WORDS: Readonly<Record<Verdict, string>> = {
  healthy: 'Healthy',
  progressing: 'Progressing',
  'needs-action': 'Needs action',
};

/** Text for an element or an attribute, in HTML and XML alike. */
export function escapeMarkup(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function refText({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
