import type { Message } from '../../health/snapshot.ts';

type Level = Message['level'];

const BY_INITIAL: Readonly<Record<string, Level>> = { f: 'fatal', p: 'fatal', e: 'error', w: 'warning' };

/** What CI systems and the journal put in front of a line. */
const STAMP =
  /^(?:\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*(?:Z|[+-][\d:]{4,5})?\]? |[A-Z][a-z]{2} \d\d? \d\d:\d\d:\d\d[\d.]* \S+ [\w.@-]+(?:\[\d+\])?: |\S+ \((?:local|remote)-exec\): )+/;

/** Each gives the level's word and the rest of the line. */
const FORMATS: readonly RegExp[] = [
  /\blevel=([a-z]+)(?: msg=?(.*))?/,
  /(?:^|[ "])([IWEF])\d{4} \d\d:\d\d:\d\d[\d.]* (?:\d+ )?\S{1,80}\] (.*)/,
  /^\[?(DEBUG?|INFO|WARN(?:ING)?|ERROR?|FATAL?)\]?(?:\[[^\]]{0,40}\])?(?::? (.*)|$)/,
  /^(?=\{.{0,200}?"level": ?"(\w+)")(.*)/,
];

const EVENT = /(?:^| )(Warning|Normal) [A-Z][a-zA-Z]+ /;
const COMPLAINT =
  /^(?:error\b[: ]|Error\b|panic: |fatal: |Failed to |failed to |Unable to |unable to |curl: \(\d+\))|^\S+ ?: (?:[Ee]rror|Failed)\b|\.service: (?:Failed|Main process exited)/;

export function splitLevel(line: string): { text: string; level: Level } {
  const bare = line.replace(STAMP, '');
  for (const format of FORMATS) {
    const [, word, rest = ''] = format.exec(bare) ?? [];
    if (!word) continue;
    const text = (/^"(.*)"$/.exec(rest)?.[1] ?? rest.replace(/^"/, '')).replace(/\\+"/g, '"').trim();
    return { text, level: BY_INITIAL[word.charAt(0).toLowerCase()] ?? 'info' };
  }
  const event = EVENT.exec(bare.slice(0, 400))?.[1];
  if (event) return { text: bare, level: event === 'Warning' ? 'warning' : 'info' };
  return { text: bare, level: COMPLAINT.test(bare) ? 'error' : 'plain' };
}
