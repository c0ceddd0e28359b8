import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratch, slipwayJson } from '../../support/cli.ts';
import { localConfig } from '../../support/cluster.ts';
import { codesOf } from '../../support/cluster-objects.ts';
import { folderOf, inventoryFile } from '../../support/inventory.ts';

test('an install-config is checked, and nothing is written', async () => {
  const dir = folderOf({ 'install-config.yaml': localConfig({ workers: 0 }) });
  const { exitCode, report } = await slipwayJson(['preflight', '--dir', dir]);
  expect([exitCode, report.summary]).toEqual([0, 'Nothing stands in the way of installing 3 masters and 0 workers']);
  expect(report.notes).toEqual([]);
  expect(readdirSync(dir)).toEqual(['install-config.yaml']);
});

test('a bad or missing install-config exits 3', async () => {
  const empty = scratch();
  for (const dir of [empty, folderOf({ 'install-config.yaml': localConfig({ masters: 0 }) })]) {
    expect((await slipwayJson(['preflight', '--dir', dir])).exitCode).toBe(3);
  }
  expect(readdirSync(empty)).toEqual([]);
});

test.each([
  ['[masters]\nm[1:3]\n[nodes]\nw1 openshift_unknown=1', 0, [], ['NotExercised']],
  ['[masters]\nm[1:3] openshift_schedulable=false\n[nodes]\nw1', 10, ['NodesUnschedulable'], []],
  ['[masters]\nm[1:3]\n[nodes]\nw1 openshift_schedulable=false', 0, [], ['NodesUnschedulable']],
  ['[masters]\nm[1:2]', 10, ['UnsupportedMasterCount'], []],
])('the hosts of %j', async (text, exit, causes, notes) => {
  const { exitCode, report } = await slipwayJson(['preflight', '-i', inventoryFile(text)]);
  expect([exitCode, codesOf(report.causes), codesOf(report.notes)]).toEqual([exit, causes, notes]);
});

test.each([['--to', 'latest'], ['--to', '3.7'], ['--to', '4.16'], ['--rehearse'], ['must-gather']])(
  'an inventory with %s %s is a usage error',
  async (...args) => {
    expect((await slipwayJson(['preflight', '-i', inventoryFile('[masters]\nm1'), ...args])).exitCode).toBe(2);
  },
);
