import { redact } from './redact.ts';

const NAMES_SHOWN = 6;
const LONGEST_READ = 20_000;
const PASSAGES = { shown: 3, read: 40, length: 600, names: 12 };

/** What somebody would search for: a word in quotes, a path, the name of a host or a pod, a quota or an error code. */
const NAME =
  /(?<=["'])[\w/][\w./:@-]{2,100}(?=\\*["'])|(?<![\w/:.-])(?:(?:\/[\w.@-]+){2,12}|csr-\w+|[a-z][a-z0-9]*(?=[\w.-]{0,100}\d)(?:[.-][a-z0-9]+){1,12}|[A-Za-z]+(?:_[A-Za-z]+){1,8}|[A-Za-z][a-z]+(?:[A-Z]{1,5}[a-z\d]+){1,8}(?![\w:]))/g;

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

function oneLine(text: string): string {
  return redact(text.slice(0, LONGEST_READ).replace(/[\s\p{Cc}]+/gu, ' ')).trim();
}

/** The input's own words, made fit for a report: one line, no secrets, and at most `limit` characters. */
export function excerpt(text: string, limit = 400): string {
  const line = oneLine(text);
  if (line.length <= limit) return line;
  // A wrapped error has its context at the start and its cause at the end.
  const head = Math.floor(limit * 0.55);
  return `${line.slice(0, head)} … ${line.slice(head + 3 - limit)}`;
}

/** A log says the same again and again, of other objects and at other times. */
function alike(one: string, other: string): boolean {
  const shapeOf = (text: string): string => text.replace(NAME, '').replace(/\d+/g, '');
  return repeats(one, other) || repeats(other, one) || (one.includes(' ') && shapeOf(one) === shapeOf(other));
}

/** The first few passages of the input that differ, and then the names that only the rest, or a cut, holds. */
export function quoted(passages: readonly (string | undefined)[]): string {
  const texts = [...new Set(passages)].slice(0, PASSAGES.read).flatMap((text = '') => oneLine(text) || []);
  const shown: string[] = [];
  for (const text of texts) {
    if (shown.length < PASSAGES.shown && !shown.some((earlier) => alike(earlier, text))) shown.push(text);
  }
  const words = shown.map((text) => excerpt(text, PASSAGES.length)).join(' | ');
  const lost = [...new Set(texts.join(' ').match(NAME))].filter((name) => !words.includes(name));
  return lost.length > 0 ? `${words} (also named: ${lost.slice(0, PASSAGES.names).join(', ')})` : words;
}

/** Either may have been cut short, so the ends of the passage are sought, and not all of it. */
export function repeats(text: string, passage: string): boolean {
  return text.includes(passage.slice(2, 80)) && text.includes(passage.slice(-60, -2));
}

/** A headline, and after a colon the input's own words if there are any. */
export function explained(headline: string, ...passages: readonly (string | undefined)[]): string {
  const words = quoted(passages);
  return words ? `${headline}: ${words}` : headline;
}
