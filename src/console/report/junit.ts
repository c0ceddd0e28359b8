import type { Cause, Report } from '../../health/report.ts';
import { escapeMarkup, refText } from './words.ts';

function details({ message, remedy, objects, symptoms, evidence }: Cause): string {
  return [
    message,
    ...objects.map((ref) => `Object: ${refText(ref)}`),
    ...symptoms.map((ref) => `Symptom: ${refText(ref)}`),
    ...evidence.map(({ source, text }) => `Seen: ${source}: ${text}`),
    `Next: ${remedy}`,
  ]
    .map(escapeMarkup)
    .join('\n');
}

function testCase(group: string, name: string, body: string): string {
  return `  <testcase classname="slipway.${group}" name="${escapeMarkup(name)}">${body}</testcase>`;
}

/** One case for the verdict, a failing one for each cause, a passing one for each note, a skipped one for each gap. */
export function renderJunit({ verdict, summary, causes, notes, unchecked }: Report): string {
  const failure = (message: string, body: string): string =>
    `<failure type="${verdict}" message="${escapeMarkup(message)}">${body}</failure>`;
  const nameOf = ({ code, objects: [first] }: Cause): string => (first ? `${code} ${refText(first)}` : code);
  const healthy = verdict === 'healthy';
  const cases = [
    testCase(
      'verdict',
      'the cluster is healthy',
      healthy ? `<system-out>${escapeMarkup(summary)}</system-out>` : failure(summary, ''),
    ),
    ...causes.map((cause) => testCase('cause', nameOf(cause), failure(cause.message, details(cause)))),
    ...notes.map((note) => testCase('note', nameOf(note), `<system-out>${details(note)}</system-out>`)),
    ...unchecked.map((what) => testCase('unchecked', what, '<skipped/>')),
  ];
  const counts = `tests="${cases.length}" failures="${causes.length + (healthy ? 0 : 1)}" errors="0" skipped="${unchecked.length}"`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuite name="slipway diagnose" ${counts}>\n${cases.join('\n')}\n</testsuite>\n`;
}
