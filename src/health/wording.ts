import { redact } from './redact.ts';

const NAMES_SHOWN = 6;
const LONGEST_READ = 20_000;

/** `a`, `a and b`, `a, b and c`; a long list ends in a count. */
export function list(names: readonly string[]): string {
  const shown =
    names.length > NAMES_SHOWN ? [...names.slice(0, NAMES_SHOWN - 1), `${names.length - NAMES_SHOWN + 1} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join('');
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** `Machine a is`, or `Machines a and b are`. `verb` is `singular|plural`. */
export function subject(noun: string, things: readonly { name: string }[], verb: string, qualifier = ''): string {
  const names = [...new Set(things.map(({ name }) => name))].sort();
  const [one = '', many = one] = verb.split('|');
  return names.length === 1
    ? `${noun} ${list(names)}${qualifier} ${one}`
    : `${noun}s ${list(names)}${qualifier} ${many}`;
}

/** The input's own words, made fit for a report: one line, no secrets, and at most `limit` characters. */
export function excerpt(text: string, limit = 400): string {
  const line = redact(text.slice(0, LONGEST_READ).replace(/[\s\p{Cc}]+/gu, ' ')).trim();
  if (line.length <= limit) return line;
  // A wrapped error has its context at the start and its cause at the end.
  const head = Math.floor(limit * 0.55);
  return `${line.slice(0, head)} … ${line.slice(head + 3 - limit)}`;
}

/** Several passages of the input, without those that an earlier one already holds. */
export function quoted(...passages: readonly (string | undefined)[]): string {
  const kept: string[] = [];
  for (const passage of passages.map((text = '') => excerpt(text))) {
    if (passage && !kept.some((earlier) => repeats(earlier, passage))) kept.push(passage);
  }
  return kept.join(' | ');
}

/** Either may have been cut short, so the ends of the passage are sought, and not all of it. */
export function repeats(text: string, passage: string): boolean {
  return text.includes(passage.slice(2, 80)) && text.includes(passage.slice(-60, -2));
}

/** A headline, and after a colon the input's own words if there are any. */
export function explained(headline: string, ...passages: readonly (string | undefined)[]): string {
  const words = quoted(...passages);
  return words ? `${headline}: ${words}` : headline;
}
