import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readJunit } from '../../../src/evidence/ci/junit.ts';
import { impactLine } from '../../../src/monitor/ci/impact.ts';
import { searchRuns } from '../../../src/monitor/ci/search.ts';
import { junit, matchedRuns, writeRun } from '../../support/ci-runs.ts';
import { scratch, slipway, slipwayJson } from '../../support/cli.ts';

const failing = (text) => ({ 'artifacts/junit.xml': junit(['a test', text]) });
const scan = (runs, pattern, options = {}) => searchRuns({ runs, pattern, index: false, ...options });
const command = (runs, ...args) => ['ci', 'search', '--runs', runs, '--index', scratch(), ...args];

test.each([
  [16, 10, 9, '16 runs, 63% failed, 90% of failures match = 56% impact'],
  [19, 8, 18, '19 runs, 42% failed, 225% of failures match = 95% impact'],
  [1, 1, 1, '1 runs, 100% failed, 100% of failures match = 100% impact'],
  [3, 0, 2, '3 runs, 0% failed, 67% of runs match'],
])('%i runs, %i failed and %i matched give the impact line', (runs, failed, matched, line) => {
  expect(impactLine('job', { runs, failed, matched })).toBe(`job (all) - ${line}`);
});

test('prints each job with its runs and matches, and counts flakes but not passes', async () => {
  const runs = scratch();
  writeRun(runs, 'aws/1', failing('one\rtwo\r\netcd \u001b[31mtimed out\nfour\nfive'));
  const flake = junit(['flaky', 'etcd timed out'], ['flaky']);
  writeRun(runs, 'aws/2', { 'a/b/c.xml': flake }, { result: 'SUCCESS', hoursAgo: 2 });
  writeRun(runs, 'aws/3', {}, { result: 'ABORTED' });
  writeRun(runs, 'gcp/1', { 'junit.xml': junit(['etcd timed out']), 'pom.xml': '<project>etcd timed out' });
  const { stdout, stderr, exitCode } = await slipway(command(runs, 'etcd.*timed out'));
  expect([stdout.replace(/ \S+Z$/gm, ''), stderr, exitCode]).toEqual([
    `aws (all) - 3 runs, 33% failed, 200% of failures match = 67% impact
  #1 FAILURE
    failure in artifacts/junit.xml: a test
      3- two
      4: etcd  [31mtimed out
      5- four
  #2 SUCCESS
    flake in a/b/c.xml: flaky
      1- flaky
      2: etcd timed out

Matched 2 of 4 runs, in 1 job.`,
    '',
    0,
  ]);
});

test('filters by type, age and job name', async () => {
  const runs = scratch();
  writeRun(runs, 'aws/1', failing('boom'));
  writeRun(runs, 'aws/2', { 'build-log.txt': 'boom\n' });
  writeRun(runs, 'aws/3', failing('boom'), { hoursAgo: 49 });
  writeRun(runs, 'gcp/4', failing('boom'));
  const found = async (...args) => matchedRuns((await slipwayJson(command(runs, 'boom', ...args))).report);
  expect(await found()).toEqual(['aws/1', 'gcp/4']);
  expect(await found('--type', 'build-log')).toEqual(['aws/2']);
  expect(await found('--type', 'all', '--max-age', '0', '--name', '^a')).toEqual(['aws/1', 'aws/2', 'aws/3']);
  expect(await found('--exclude-name', 'aws', '--context', '-1')).toEqual(['gcp/4']);
  expect(await found('--at', new Date(Date.now() - 3 * 3_600_000).toISOString())).toEqual(['aws/3']);
});

test('gives each line of a long log once, with its number and context', async () => {
  const runs = scratch();
  const lines = Array.from({ length: 400 }, (_, index) => `line ${index + 1} ${'x'.repeat(500)}`);
  writeRun(runs, 'job/1', { 'build-log.txt': `\ufeff${lines.join('\r\n')}\r\n` });
  const result = await scan(runs, '^line .*x$', { type: 'build-log', context: 15, maxMatches: 500 });
  expect(result.runs[0].matches).toEqual(
    lines.map((text, index) => ({
      file: 'build-log.txt',
      line: index + 1,
      before: lines.slice(Math.max(0, index - 15), index),
      text,
      after: lines.slice(index + 1, index + 16),
    })),
  );
});

test('reports broken files, and searches the rest', async () => {
  const runs = scratch();
  const whole = junit(['first', 'boom'], ['second', 'lost']);
  writeRun(runs, 'job/1', { 'cut.xml': whole.slice(0, whole.indexOf('lost')) });
  writeRun(runs, 'job/2', { 'empty.xml': '', ...failing('boom') });
  writeRun(runs, 'job/3', { 'finished.json': '{"timestamp": 1700000000000, "result": "FAILURE"}' });
  writeRun(runs, 'job/4', { 'finished.json': `\ufeff{"timestamp": ${Date.now() / 1000}, "passed": true}\r\n` });
  writeFileSync(join(runs, 'job/latest-build.txt'), '4');
  const { report, stderr } = await slipwayJson(command(runs, 'boom'));
  expect([matchedRuns(report), report.total]).toEqual([['job/1', 'job/2'], { runs: 3, failed: 2, matched: 2 }]);
  expect(report.problems.map(({ file }) => file).sort()).toEqual([
    'job/1/cut.xml',
    'job/2/empty.xml',
    'job/3/finished.json',
  ]);
  expect(stderr).toContain('job/1/cut.xml: the XML is cut short');
});

test('sees a cut wherever it falls, and never takes a lost failure for a pass', () => {
  const xml = `<?xml version="1.0"?>\n<testsuites>${junit(['a', 'x'], ['a', 'y'])}</testsuites>`;
  for (let length = 0; length < xml.length - 1; length++) {
    const { cut, failed } = readJunit(xml.slice(0, length));
    expect([length, cut, failed.some(({ outcome }) => outcome === 'flake')]).toEqual([length, true, false]);
  }
  expect(readJunit(xml).cut).toBe(false);
});

test('reads errors, messages, CDATA and retries, and keeps classes apart', () => {
  const { failed } = readJunit(`<testsuite>
    <testcase classname="A" name="t"><error message="bad &amp; worse"><![CDATA[<trace>]]></error></testcase>
    <testcase classname="B" name="t"/>
    <testcase name="s"><failure>no</failure></testcase><testcase name="s"><skipped/></testcase>
    <testcase name="r"><flakyFailure message="once"/></testcase></testsuite>`);
  expect(failed.map(({ name, outcome, text }) => [name, outcome, text])).toEqual([
    ['t', 'failure', 'bad & worse\n<trace>'],
    ['s', 'failure', 'no'],
    ['r', 'flake', 'once'],
  ]);
});

test('answers a pathological expression, or stops it', async () => {
  const runs = scratch();
  writeRun(runs, `${'a'.repeat(60)}!/1`, failing(`${'a'.repeat(200)}!`));
  expect((await slipwayJson(command(runs, '^(a+)+$'))).report.total).toEqual({ runs: 1, failed: 1, matched: 0 });
  for (const args of [['^(a+)+\\1$'], ['x', '--name', '(?i)^(a+)+(?=b)']]) {
    const { exitCode, stderr } = await slipway(command(runs, ...args));
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('takes too long')]);
  }
});

test.each([
  [['[bz-'], 'Unterminated character class'],
  [['[[:digit:]]+'], '[[:digit:] is not supported'],
  [['[\\p{L}]'], '\\p is not supported'],
  [['x', '--context', '16'], 'from -1 to 15'],
  [['x', '--type', 'bug'], 'Allowed choices'],
])('refuses %j', async (args, words) => {
  const { exitCode, stderr } = await slipway(command(scratch(), ...args));
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(words)]);
});

test('refuses a directory that holds no runs', async () => {
  const runs = scratch();
  writeRun(runs, 'job/1', failing('boom'));
  await expect(scan(join(runs, 'job'), 'boom')).rejects.toThrow('<job>/<build id>/finished.json');
  await expect(scan(join(runs, 'absent'), 'boom')).rejects.toThrow('cannot read the runs directory');
});
