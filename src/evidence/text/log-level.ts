import type { Message } from '../../health/snapshot.ts';

type Level = Message['level'];

const BY_INITIAL: Readonly<Record<string, Level>> = { f: 'fatal', p: 'fatal', c: 'fatal', e: 'error', w: 'warning' };

/** What CI systems and the journal put in front of a line. */
const STAMP =
  /^(?:\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*(?:Z|[+-][\d:]{4,5})?\]? |[A-Z][a-z]{2} \d\d? \d\d:\d\d:\d\d[\d.]* \S+ [\w.@-]+(?:\[\d+\])?: |\S+ \((?:local|remote)-exec\): )+/;

/** Each gives the level's word and the rest of the line. */
const FORMATS: readonly RegExp[] = [
  /\blevel=([a-z]+)(?:.{0,200}? msg=?(.*))?/,
  /(?:^|[ "])([IWEF])\d{4} \d\d:\d\d:\d\d[\d.]* (?:\d+ )?\S{1,80}\] (.*)/,
  /^\[?(DEBUG?|INFO|WARN(?:ING)?|ERROR?|FATAL?)\]?(?:\[[^\]]{0,40}\])?(?::? (.*)|$)/,
  /^([IWEC]) \| (.*)/,
  /^(?=\{.{0,200}?"level": ?"(\w+)")(.*)/,
];

/** Controllers log as information the errors of what they manage. */
const ERROR_FIELD = /"(?:err|error|lastError)": ?"[^"]|"msg": ?"Failed /;

const EVENT = /(?:^| )(Warning|Normal) [A-Z][a-zA-Z]+ /;

const JOURNAL_HOST = /^[A-Z][a-z]{2} \d\d? \d\d:\d\d:\d\d[\d.]* (\S+) [\w.@-]+(?:\[\d+\])?: /;

/** How programs start an error, and phrases that only an error holds. */
const COMPLAINTS: readonly RegExp[] = [
  /^\W{0,3}(?:[Ee]rror\b(?!: the server doesn't have a resource type)|panic: |fatal: |[Ff]ailed to |[Uu]nable to (?!retrieve available)|curl: \(\d+\)|Active: failed)/,
  /.\b(?:[Ee]rror|err)[:=] ?\S|: (?:[Ee]rror|[Ff]ailed)\b|\.service:? (?:[Ff]ailed|entered failed)|\bloaded failed failed\b/,
  /Internal Server Error|Service Unavailable|[Cc]onnection (refused|timed out|reset)|[Nn]o route to host|is forbidden|Permission denied/,
  /rollout is not making progress|has timed out progressing|PLEG is not healthy|not ready since|stopped posting node status/,
  /exit status [1-9]|status=[1-9]\d*[/)]|dial tcp|rpc error|deadline exceeded|timed out waiting|x509: |CrashLoopBackOff|\wDegraded[:,] (?!All |No )/,
];

/** Whether a line with no level of its own reads as an error. */
export function complains(text: string): boolean {
  return COMPLAINTS.some((pattern) => pattern.test(text));
}

export function journalHost(line: string): string | undefined {
  return JOURNAL_HOST.exec(line)?.[1];
}

export function splitLevel(line: string): { text: string; level: Level } {
  const bare = line.replace(STAMP, '');
  for (const format of FORMATS) {
    const [, word, rest = ''] = format.exec(bare) ?? [];
    if (!word) continue;
    const text = rest
      .replace(/^"(.*?)(?:(?<!\\)"(?= \w+=)|"?$)/, '$1')
      .replace(/\\+"/g, '"')
      .trim();
    return { text, level: BY_INITIAL[word.charAt(0).toLowerCase()] ?? (ERROR_FIELD.test(text) ? 'warning' : 'info') };
  }
  const event = EVENT.exec(bare.slice(0, 400))?.[1];
  if (event) return { text: bare, level: event === 'Warning' ? 'warning' : 'info' };
  return { text: bare, level: 'plain' };
}
