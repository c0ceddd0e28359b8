import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratch, slipway, slipwayJson } from '../support/cli.ts';
import { ago, Cluster } from '../support/cluster-objects.ts';

describe('slipway diagnose', () => {
  it.each([
    [0, 'Healthy', 'wk-0 Ready worker 9d v1.30.1'],
    [10, 'Needs action', 'wk-0 NotReady worker 9d v1.30.1'],
    [11, 'Progressing', 'elm-worker-0 Provisioned 3m'],
  ])('exits %i for %s', async (exitCode, word, input) => {
    expect(await slipway(['diagnose', '-'], { input })).toMatchObject({
      exitCode,
      stdout: expect.stringMatching(`^${word}: `),
    });
  });

  it('treats input without evidence as an error', async () => {
    const { exitCode, stderr, report } = await slipwayJson(['diagnose', '-'], { input: 'hello' });
    expect([exitCode, report.verdict, report.causes[0].code]).toEqual([1, 'needs-action', 'NoEvidence']);
    expect(stderr).toContain('oc get');
  });

  it('counts ages from --at', async () => {
    const file = join(scratch(), 'dump.json');
    writeFileSync(
      file,
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: new Cluster().unjoin('worker-0').objects }),
    );
    const exitAt = async (time) => (await slipway(['diagnose', file, '--at', time])).exitCode;
    expect(await Promise.all([ago(0), ago(-60), 'yesterday'].map(exitAt))).toEqual([11, 10, 2]);
  });

  it.each(['text', 'json', 'junit', 'html'])('keeps secrets out of %s', async (format) => {
    const input =
      'FATAL failed to fetch Cluster: proxy http://me:hunter2@proxy.example.test refused, password="hunter2"';
    const { exitCode, all } = await slipway(['diagnose', '-', '-o', format], { input });
    expect([exitCode, all.includes('proxy.example.test'), all.includes('hunter2')]).toEqual([10, true, false]);
  });
});
