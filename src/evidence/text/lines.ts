// Text as people paste it, cut into the lines that a terminal once showed.
import { stripVTControlCharacters } from 'node:util';
import type { Message, Sourced } from '../../health/snapshot.ts';
import { splitLevel } from './log-level.ts';
import { unwrapped } from './unwrap.ts';

export interface Line extends Sourced {
  /** Without its time stamp, level and markup, and with single spaces. */
  readonly text: string;
  readonly quote: string;
  readonly level: Message['level'];
  readonly indent: number;
}

/** A line that is still this long after all else is cut at a space, which bounds the work of every pattern. */
const PIECES = /.{1,8000}(?= |$)|.{8000}/g;

const ENTITIES: Readonly<Record<string, string>> = {
  lt: '<',
  gt: '>',
  amp: '&',
  quot: '"',
  nbsp: ' ',
  '#34': '"',
  '#39': "'",
  '#xA': '\n',
};

const HEADER = String.raw`(?<![A-Z] )(?:(?:NAMESPACE +)?(?:NAME|LAST SEEN)(?: +[A-Z][A-Z-]+(?![^ ])){2,20})`;

/** What starts a line. Bug trackers join the lines of a paste with spaces. */
const LINE_STARTS = new RegExp(
  `(?<!\\]:) (?=${[
    String.raw`(?:\[[^\]\s]{1,80}@[^\]]{1,80}\] ?[$#]|[$#]) ?(?:oc|kubectl|(?:\./)?openshift-install) `,
    String.raw`[IWEF]\d{4} \d\d:\d\d:\d\d`,
    String.raw`time="\d{4}-`,
    String.raw`(?<!time="[^"]{10,40}" )level=[a-z]+ msg=`,
    String.raw`(?<!:\d\d )(?:DEBUG|INFO|WARNING|ERROR|FATAL) [A-Za-z][a-z]`,
    String.raw`[A-Z][a-z]{2} \d\d \d\d:\d\d:\d\d[. ]`,
    String.raw`TASK \[|PLAY RECAP|fatal: \[|Failure summary:`,
    '(?:Actual|Expected) results:|Additional info:|Description of problem:|Version-Release number|How reproducible:',
    '(?:Upgradeable|ReleaseAccepted|Failing)=(?:True|False) +Reason:',
    String.raw`\* (?:Cluster operator|Could not update) `,
  ].join('|')})`,
);
const HEADERS = new RegExp(`(?<=^|[ "\`])(${HEADER})`);

const KEYS =
  / (?=(?:- )?"?(?:Name|Namespace|Labels|Kind|Group|Resource|Roles|Paused|API Version|Accepted Risks|Phase|Status|Type|Reason|(?:Error )?Message|Last Transition Time|Events|kind|phase|status|type|reason|message|errorMessage|lastTransitionTime)"?: )/;

const DESCRIBED = /[Ss]tatus"?: ["']?(True|False|Unknown)|[Pp]hase"?: |Name: \S+ Namespace:|=(True|False) Reason:/;

/** Ansible prints a command's output as a JSON list of lines, or as one string with escaped line breaks. */
function unquoteOutput(text: string): string {
  const listed = /"(?:msg|stdout_lines|stderr_lines)": \[/.test(text) && !/FAILED!|UNREACHABLE!/.test(text);
  const lines = listed ? text.replace(/(?<!\\)", "|\[ ?"|(?<!\\)" ?\]/g, '\n') : text;
  return /NAME [A-Z]+ .{0,300}\\n/.test(lines) ? lines.replaceAll('\\n', '\n') : lines;
}

function cutApart(text: string): string[] {
  return unquoteOutput(text)
    .split('\n')
    .flatMap((part) => (part.length < 120 ? [part] : part.split(LINE_STARTS)))
    .flatMap((part) => part.split(HEADERS))
    .flatMap((part) => {
      const fields = part.split(KEYS);
      return fields.length > 2 && DESCRIBED.test(part) && !/\bmsg=|FAILED!/.test(part) ? fields : [part];
    })
    .flatMap((part) => part.match(PIECES) ?? ['']);
}

function withoutMarkup(text: string): string {
  const bare = text
    .replace(
      /^(?:> ?)+(?:\+(?=\w))?|^\+(?=\w)|```\w*|~~~|\{(?:code|noformat)[^}]{0,20}\}|<\/?(?:pre|code|details|summary|br|p)>|(?<!\*)\*\*(?!\*)|`/g,
      '',
    )
    .trim();
  if (/^[|│].*[|│]$/.test(bare)) return bare.replace(/[|│]/g, ' ');
  return /^"[^"]*",?$/.test(bare) ? bare.replace(/^"|",?$/g, '') : bare;
}

export function* linesOf(text: string, file: string): Generator<Line> {
  for (const { text: physical, number } of unwrapped(text.split(/\r*\n|\r/))) {
    const indent = physical.search(/[^\s>]/);
    const plain = stripVTControlCharacters(physical)
      .replace(/\s+/g, ' ')
      .replace(/[‘’]/g, "'")
      .replace(/[“”]/g, '"')
      .replace(/&(\w{2,4}|#\w\w);/g, (entity, name: string) => ENTITIES[name] ?? entity);
    for (const part of cutApart(plain)) {
      const quote = withoutMarkup(part.trim()).replace(/ +/g, ' ').trim();
      if (quote || indent < 0) yield { ...splitLevel(quote), quote, indent, source: `${file}:${number}` };
    }
  }
}

export function origin({ source, quote }: Line): Sourced {
  return { source, quote };
}
