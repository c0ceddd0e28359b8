import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { searchRuns } from '../../src/monitor/ci/search.ts';
import { junit, writeRun } from '../support/ci-runs.ts';
import { scratch, slipway, slipwayJson } from '../support/cli.ts';

const SHARED = '../shared';
const SAMPLES = join(SHARED, 'samples');

test("prints the impact lines of the control-plane-machine-set bug from their runs' counts", async () => {
  const reports = readdirSync(join(SHARED, 'bug-reports')).map((name) =>
    readFileSync(join(SHARED, 'bug-reports', name), 'utf8'),
  );
  const expected = reports.join('\n').match(/periodic-\S+ \(all\) .* impact$/gm);
  const counts = readFileSync(join(SHARED, 'upstream/monitor.md'), 'utf8').match(/\b\d+,\d+,\d+\b/g);
  expect([expected.length, counts.length]).toEqual([22, 22]);

  const runs = scratch();
  const name = 'clusteroperator/control-plane-machine-set should not change condition/Available';
  for (const [index, line] of expected.entries()) {
    const [all, failed, matched] = counts[index].split(',').map(Number);
    for (let id = 0; id < all; id++) {
      const xml = id < matched ? junit([name, 'blip'], [name]) : junit([name]);
      writeRun(
        runs,
        `${line.split(' ')[0]}/${id}`,
        { 'junit.xml': xml },
        { result: id < failed ? 'FAILURE' : 'SUCCESS' },
      );
    }
  }
  const { stdout } = await slipway(['ci', 'search', name, '--runs', runs, '--index', scratch()]);
  expect(stdout.match(/^periodic-.*/gm)).toEqual(expected);
});

test.each([
  ['4.18-aws-upgrade.xml', ['insights Available'], 1, 'needs-action'],
  ['4.20-single-node-upgrade.xml', [], 17, 'healthy'],
  ['4.22-aws-serial.xml', [], 0, 'healthy'],
])('%s has the operator failures %j and %i flakes', async (file, failures, flakes, verdict) => {
  const [runs, path] = [scratch(), join(SAMPLES, 'ci-junit', file)];
  writeRun(runs, 'job/1', { 'junit.xml': readFileSync(path) });
  const pattern = '^\\[.* clusteroperator/(\\S+) should not change condition/(\\w+)$';
  const [{ matches }] = (await searchRuns({ runs, pattern, index: false, maxMatches: 500 })).runs;
  const failed = matches.filter(({ outcome }) => outcome === 'failure');
  expect(failed.map(({ text }) => text.replace(new RegExp(pattern), '$1 $2'))).toEqual(failures);
  expect(matches.length - failed.length).toBe(flakes);

  const { report } = await slipwayJson(['diagnose', path]);
  expect(report.verdict).toBe(verdict);
  expect(report.causes.map(({ objects }) => `${objects[0].name} Available`)).toEqual(failures);
});

test.each(['drain-01-expected.json', 'drain-02-expected.json'])('%s shows an update that never ended', async (file) => {
  const { report } = await slipwayJson(['diagnose', join(SAMPLES, 'ci-intervals', file)]);
  expect(report.causes).toMatchObject([
    { code: 'NodeUpdateUnfinished', objects: [{ name: expect.stringContaining('worker-a') }] },
  ]);
});
