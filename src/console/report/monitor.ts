import type { TestResult } from '../../monitor/test-result.ts';
import { SECOND } from '../../system/duration.ts';
import { escapeMarkup } from './words.ts';

const LABELS = { failure: 'FAIL', flake: 'FLAKE', skipped: 'SKIP' };

function count(tests: readonly TestResult[], ...outcomes: TestResult['outcome'][]): number {
  return tests.filter(({ outcome }) => outcomes.includes(outcome)).length;
}

/** A flake is two cases of one name, of which one fails. */
export function renderTestsJunit(tests: readonly TestResult[], ms: number): string {
  const time = `time="${ms / SECOND}"`;
  const cases = tests.flatMap(({ name, outcome, output }) => {
    const text = output.split('\n').map(escapeMarkup).join('&#xA;');
    const failure = `\n        <failure message="">${text}</failure>\n        <system-out>${text}</system-out>\n    `;
    const bodies = { pass: [''], flake: [failure, ''], failure: [failure], skipped: [`<skipped message="${text}"/>`] };
    return bodies[outcome].map((body) => `    <testcase name="${escapeMarkup(name)}" ${time}>${body}</testcase>\n`);
  });
  const counts = `tests="${cases.length}" skipped="${count(tests, 'skipped')}" failures="${count(tests, 'failure', 'flake')}"`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuite name="slipway monitor" ${counts} ${time}>\n${cases.join('')}</testsuite>\n`;
}

export function renderTests(tests: readonly TestResult[]): string {
  const details = tests.flatMap(({ name, outcome, output }) => {
    if (outcome === 'pass') return [];
    if (outcome === 'skipped') return `${LABELS.skipped} ${name}: ${output}\n`;
    return `\n${LABELS[outcome]} ${name}\n${output.trimEnd().replace(/^(?=.)/gm, '  ')}\n\n`;
  });
  const tally = `${count(tests, 'pass')} passed, ${count(tests, 'flake')} flaked, ${count(tests, 'failure')} failed, ${count(tests, 'skipped')} skipped`;
  return `${details.join('')}Tests: ${tally}\n`.replaceAll('\n\n\n', '\n\n');
}
