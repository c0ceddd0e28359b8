import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readPaths } from '../../src/evidence/files/read-paths.ts';
import { SnapshotBuilder } from '../../src/evidence/snapshot-builder.ts';
import { judgeInstall } from '../../src/health/install.ts';
import { slipwayJson } from '../support/cli.ts';
import { codesOf, namesOf } from '../support/cluster-objects.ts';

const SHARED = '../shared';
const diagnose = async (...path) => (await slipwayJson(['diagnose', join(SHARED, ...path)])).report;
const blamed = (report) => namesOf(report.causes.flatMap(({ objects }) => objects));

describe('bug reports', () => {
  const numbered = (prefix) =>
    diagnose(
      'bug-reports',
      readdirSync(join(SHARED, 'bug-reports')).find((file) => file.startsWith(prefix)),
    );

  it('workers missing after a complete install', async () => {
    const report = await numbered('000');
    expect([report.verdict, blamed(report)]).toEqual([
      'progressing',
      ['foobar-compute1', 'foobar-compute3', 'example-zbbt6-worker-0-jkbqt'],
    ]);
  });

  it('Machines that are not linked', async () => {
    const report = await numbered('001');
    expect([report.verdict, codesOf(report.causes), blamed(report).length]).toEqual([
      'needs-action',
      ['MachineNotLinked'],
      5,
    ]);
  });

  it('a console that fits no node', async () => {
    const { verdict, causes, summary } = await numbered('002');
    expect([verdict, causes.length, summary]).toEqual([
      'needs-action',
      1,
      'The console pod fits no node, because the masters are unschedulable',
    ]);
  });

  it('an operator that stays Unknown', async () => {
    const report = await numbered('003');
    expect([report.verdict, blamed(report), report.causes[0].symptoms]).toEqual(['needs-action', ['storage'], []]);
  });

  it('blips while masters reboot', async () => {
    const { verdict, notes } = await numbered('004');
    expect([verdict, notes.map(({ message }) => message)]).toEqual([
      'healthy',
      [expect.stringMatching(/3 blips.*1m38s to 1m58s/)],
    ]);
  });
});

it.each(readdirSync(join(SHARED, 'pastes')).filter((name) => !name.endsWith('.md')))('paste %s', async (name) => {
  const expected = JSON.parse(readFileSync(join(SHARED, 'pastes', name, 'expected.json'), 'utf8'));
  const report = await diagnose('pastes', name, 'input.txt');
  const said = (report.verdict === 'healthy' ? report.notes : report.causes).flatMap(({ message, objects }) => [
    message,
    ...namesOf(objects),
  ]);
  expect(expected.verdicts).toContain(report.verdict);
  for (const wanted of expected.must_name) expect(said.join('\n')).toContain(wanted);
  expect(blamed(report).filter((one) => expected.must_not_blame.includes(one))).toEqual([]);
});

it.each([
  ['must-gather/aws-4.8.tar.gz', 'healthy', undefined],
  ['must-gather/none-4.9', 'healthy', undefined],
  ['must-gather/gcp-4.18', 'progressing', 'OperatorProgressing'],
])('%s is %s', async (path, verdict, code) => {
  const report = await diagnose('samples', path);
  expect([report.verdict, report.causes[0]?.code]).toEqual([verdict, code]);
});

describe.each([
  ['4.14.1-degraded', 'needs-action', 'NodeNotReady'],
  ['4.14.1-paused-worker-pool', 'needs-action', 'PoolPaused'],
  ['4.15.0-ec2-early', 'progressing', 'UpdateInProgress'],
  ['4.16.0-compact', 'progressing', 'UpdateInProgress'],
  ['4.16.0-ec2-control-plane-updated-pdb-prohibits-draining', 'needs-action', 'DrainBlocked'],
  ['not-upgrading', 'healthy', undefined],
])('update %s', (name, verdict, code) => {
  const folder = join(SHARED, 'samples', 'upgrades', name);
  const dumps = ['co', 'cv', 'mcp', 'node'].map((kind) => join(folder, `${name}-${kind}.yaml`));

  it.each([
    ['the folder', [folder]],
    ['the dumps', dumps],
    ['what oc printed', [join(folder, `${name}.output`)]],
  ])('from %s', async (_, paths) => {
    const { report } = await slipwayJson(['diagnose', ...paths]);
    expect([report.verdict, report.causes[0]?.code]).toEqual([verdict, code]);
  });
});

it.each([
  ['aws-4.8.tar.gz', undefined],
  ['none-4.9', 3],
])('the install of %s is complete years later, until a worker is removed', async (path, workers) => {
  const builder = new SnapshotBuilder();
  await readPaths([join(SHARED, 'samples', 'must-gather', path)], builder);
  const whole = builder.build();
  const worker = whole.nodes.find(({ role }) => role === 'worker');
  const exitFor = (snapshot) =>
    judgeInstall(snapshot, { now: Date.now(), workers, console: { state: 'not-probed', reason: 'off' } }).exit;
  expect([exitFor(whole), exitFor({ ...whole, nodes: whole.nodes.filter((node) => node !== worker) })]).toEqual([0, 9]);
});
