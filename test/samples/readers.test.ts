import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { loadAll } from 'js-yaml';
import { extract } from 'tar';
import { expect, test } from 'vitest';
import { readPaths } from '../../src/evidence/files/read-paths.ts';
import { EVIDENCE_KINDS } from '../../src/evidence/kinds.ts';
import { SnapshotBuilder } from '../../src/evidence/snapshot-builder.ts';
import { judge } from '../../src/health/judge.ts';
import { scratch } from '../support/cli.ts';
import { answerOf } from '../support/faults.ts';

const MUST_GATHERS = resolve('../shared/samples/must-gather');
const KINDS = new Set(EVIDENCE_KINDS.map(({ resource }) => resource.kind));
const AWS = join(MUST_GATHERS, 'aws-4.8.tar.gz');

async function snapshotOf(path) {
  const builder = new SnapshotBuilder();
  await readPaths([path], builder);
  return builder.build();
}

function unpacked(file) {
  const cwd = scratch();
  extract({ file, cwd, sync: true });
  return cwd;
}

test.each([
  ['aws-4.8', () => unpacked(AWS)],
  ['none-4.9', () => join(MUST_GATHERS, 'none-4.9')],
  ['gcp-4.18', () => join(MUST_GATHERS, 'gcp-4.18')],
])('%s gives the answer that a full parse of every file gives for the same kinds', async (_, folder) => {
  const root = folder();
  const quick = await snapshotOf(root);
  const full = new SnapshotBuilder();
  for (const file of readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.yaml'))) {
    for (const document of loadAll(readFileSync(join(root, file), 'utf8'))) {
      for (const object of document?.items ?? [document]) if (KINDS.has(object?.kind)) full.object(object, file);
    }
  }
  for (const kind of quick.listed) full.listed(kind);
  full.capturedAt(quick.capturedAt);
  expect(quick.nodes).toHaveLength(6);
  const podsOf = ({ pods }) => new Set(pods.map((pod) => JSON.stringify({ ...pod, source: '' })));
  expect(podsOf(quick)).toEqual(podsOf(full.build()));
  expect(answerOf(judge(quick, {}))).toEqual(answerOf(judge(full.build(), {})));
});

test('an archive gives the answer that its folder gives', async () => {
  const [packed, folder] = [await snapshotOf(AWS), await snapshotOf(unpacked(AWS))];
  expect(new Date(packed.capturedAt).toISOString()).toBe('2021-08-03T10:14:13.632Z');
  expect(answerOf(judge(packed, {}))).toEqual(answerOf(judge(folder, {})));
});

test('the Insights sample gives every kind that it holds', async () => {
  const { nodes, operators, machines, machineSets, pools, csrs, versions, installConfig, unchecked } = await snapshotOf(
    resolve('../shared/samples/insights'),
  );
  const counts = [nodes, operators, machines, machineSets, pools, csrs, versions].map(({ length }) => length);
  expect([counts, installConfig.workers, unchecked]).toEqual([[2, 31, 6, 3, 1, 1, 1], 3, []]);
});
