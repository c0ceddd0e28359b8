import type { Cause, ObjectRef, Report } from '../../health/report.ts';
import { count, list } from '../../health/wording.ts';
import { groupBy } from '../../system/group-by.ts';
import { printable } from '../../system/text.ts';
import { VERDICT_WORDS } from './words.ts';

/** What fits a screen. The other formats hold everything. */
const CAUSES_IN_FULL = 3;
const CAUSES_SHOWN = 10;
const NOTES_SHOWN = 5;
const EVIDENCE_LINES = 3;
const LINE_WIDTH = 160;
const MESSAGE_WIDTH = 700;

function named(refs: readonly ObjectRef[]): string {
  return [...groupBy(refs, ({ kind }) => kind)]
    .map(([kind, group]) => `${kind} ${list(group.map(({ name }) => name))}`)
    .join('; ');
}

function clip(text: string, width: number): string {
  return text.length > width ? `${text.slice(0, width - 1)}…` : text;
}

function inFull({ code, message, remedy, symptoms, evidence }: Cause): string[] {
  return [
    '',
    `${code}: ${clip(message, MESSAGE_WIDTH)}`,
    ...evidence.slice(0, EVIDENCE_LINES).map(({ source, text }) => `  Seen:     ${source}: ${clip(text, LINE_WIDTH)}`),
    ...(symptoms.length > 0 ? [`  Explains: ${named(symptoms)}`] : []),
    ...(remedy ? [`  Next:     ${remedy}`] : []),
  ];
}

function section(title: string, lines: readonly string[], shown: number): string[] {
  const rest = lines.length > shown ? [`and ${count(lines.length - shown, 'other')}; -o json lists all`] : [];
  return lines.length > 0 ? ['', `${title}:`, ...[...lines.slice(0, shown), ...rest].map((line) => `  ${line}`)] : [];
}

/** The report for a terminal, ending in a line break. */
export function renderText({ verdict, summary, causes, notes, unchecked }: Report): string {
  const brief = ({ code, message }: Cause): string => `${code}: ${clip(message, 2 * LINE_WIDTH)}`;
  const lines = [
    `${VERDICT_WORDS[verdict]}: ${summary}`,
    ...causes.slice(0, CAUSES_IN_FULL).flatMap(inFull),
    ...section('Other causes', causes.slice(CAUSES_IN_FULL).map(brief), CAUSES_SHOWN - CAUSES_IN_FULL),
    ...section('Notes', notes.map(brief), NOTES_SHOWN),
    ...section('Not checked', unchecked, CAUSES_SHOWN),
  ];
  return `${lines.map(printable).join('\n')}\n`;
}
