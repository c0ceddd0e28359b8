import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { renderJunit } from '../../../src/console/report/junit.ts';
import { SnapshotBuilder } from '../../../src/evidence/snapshot-builder.ts';
import { judge } from '../../../src/health/judge.ts';
import { codesOf, namesOf } from '../../support/cluster-objects.ts';
import { PASTES } from '../../support/pastes.ts';

function reportOn(...texts) {
  const builder = new SnapshotBuilder();
  for (const [index, text] of texts.entries()) builder.text(text, `paste${index}`);
  return judge(builder.build());
}

const eachLine = (change) => (text) => text.split('\n').map(change).join('\n');
const FORMS = {
  'as printed': (text) => text,
  'saved on Windows': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}\r\n`,
  'with tabs': (text) => text.replace(/(?<=\S) {2,}/g, '\t'),
  'with no-break spaces': (text) => text.replaceAll('  ', ' \u00A0'),
  'in Markdown': (text) => `It is like this:\n\n\`\`\`console\n${text}\n\`\`\`\nThanks`,
  quoted: eachLine((line) => `> ${line}`),
  'in colour': eachLine((line) => `\u001b[31m${line}\u001b[0m`),
  'flattened by a bug tracker': (text) =>
    `Description of problem: ${'it is like this. '.repeat(8)}${text.replace(/\s+/g, ' ')} Additional info: none`,
};

describe.each(Object.entries(FORMS))('%s', (_, reshape) => {
  it.each(PASTES)('$title', ({ text, verdict, first, names = [], symptoms }) => {
    const report = reportOn(reshape(text));
    const [finding] = verdict === 'healthy' ? report.notes : report.causes;
    expect([report.verdict, finding?.code]).toEqual([verdict, first]);
    for (const name of names) expect(finding.message).toContain(name);
    if (symptoms) expect([report.causes.length, namesOf(finding.symptoms)]).toEqual([1, symptoms]);
  });
});

it('cites the file and the line', () => {
  const { causes } = reportOn('', 'hello\n\nwk-0   NotReady   worker   9d   v1.30.1');
  expect(causes[0].evidence).toEqual([{ source: 'paste1:3', text: 'wk-0 NotReady worker 9d v1.30.1' }]);
});

it('combines several inputs, and lets the later word on an object stand', () => {
  const [broken, mended] = ['NotReady', 'Ready'].map((status) => `wk-0 ${status} worker 9d v1.30.1`);
  expect(namesOf(reportOn('dns 4.17.1 True False True 9d', broken).causes[0].symptoms)).toEqual(['dns']);
  expect([reportOn(broken, mended).verdict, reportOn(mended, broken).verdict]).toEqual(['healthy', 'needs-action']);
});

it('reads the conditions of a described Node, however few are left', () => {
  const time = 'Sat, 02 Jan 2027 10:00:00 +0000';
  const described = (status, reason) =>
    `Name: wk-0\nRoles: worker\n  DiskPressure  ${status}  ${time}  ${time}  ${reason}`;
  expect(codesOf(reportOn(described('True', 'KubeletHasDiskPressure')).causes)).toEqual(['NodeUnderPressure']);
  expect(codesOf(reportOn(described('Unknown', 'NodeStatusUnknown')).causes)).toEqual(['NodeNotReady']);
});

it('reads to the end of a very long line', () => {
  const rows = Array.from({ length: 2000 }, (_, index) => `wk-${index} Ready worker 9d v1.30.1`);
  expect(namesOf(reportOn(`${rows.join(' ')} last NotReady worker 9d v1.30.1`).causes[0].objects)).toEqual(['last']);
});

it.each([
  '',
  'My Machines stay in Provisioned state and the node is Ready for 5m. Why?',
  'NAME STATUS ROLES AGE VERSION',
])('finds no evidence in %j', (text) => expect(codesOf(reportOn(text).causes)).toEqual(['NoEvidence']));

describe('fuzzing', () => {
  const words = [...new Set(PASTES.flatMap(({ text }) => text.split(/\s+/)))];
  const lines = PASTES.flatMap(({ text }) => text.split('\n'));
  const piece = fc.oneof(
    fc.constantFrom(...words, '__proto__', 'constructor', 'Type: __proto__', '\n'),
    fc.constantFrom(...lines).map((line) => `\n${line}\n`),
    fc
      .tuple(fc.constantFrom(...lines), fc.nat(80), fc.nat(80))
      .map(([line, from, length]) => line.slice(from, from + length)),
    fc.string({ unit: 'binary' }),
  );

  it('gives a coherent report for any text', () => {
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 60, size: 'max' }), (pieces) => {
        const report = reportOn(pieces.join(' '));
        expect(report.causes.length === 0).toBe(report.verdict === 'healthy');
        for (const { message, remedy } of report.causes)
          expect(`${message} ${remedy}`).not.toMatch(/undefined|NaN|\[object/);
        expect(renderJunit(report)).toContain('</testsuite>');
      }),
      { seed: 1, numRuns: 1500 },
    );
  });

  it('gets through any piece repeated many times', () => {
    fc.assert(
      fc.property(piece, fc.constantFrom('', ' '), (text, gap) => {
        const unit = text.trim() + gap || 'a';
        expect(reportOn(unit.repeat(Math.ceil(30_000 / unit.length))).summary).not.toBe('');
      }),
      { seed: 1, numRuns: 60 },
    );
  });
});
