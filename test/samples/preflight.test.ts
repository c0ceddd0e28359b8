import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { slipwayJson } from '../support/cli.ts';
import { codesOf } from '../support/cluster-objects.ts';
import { inventoryFile } from '../support/inventory.ts';

const shared = (...path) => resolve('../shared', ...path);

test.each([
  ['must-gather/aws-4.8.tar.gz', '4.8.99', []],
  ['must-gather/none-4.9', '4.10.0', []],
  ['must-gather/gcp-4.18', '4.18.99', []],
  ['must-gather/none-4.9', '4.11.0', ['IllegalVersionHop']],
  ['upgrades/not-upgrading', '4.15.0', []],
  ['upgrades/4.14.1-paused-worker-pool', '4.14.1', ['PoolPaused']],
  ['upgrades/4.14.1-degraded', '4.15.0', ['NodeNotReady', 'NotUpgradeable']],
])('%s to %s', async (path, to, codes) => {
  const { exitCode, report } = await slipwayJson(['preflight', shared('samples', path), '--to', to]);
  expect([exitCode, codesOf(report.causes)]).toEqual([codes.length > 0 ? 10 : 0, codes]);
  expect(report.unchecked.join()).not.toContain('malformed');
});

test('the inventory of the failed upgrade to 3.9 is stopped, and passes without the variable', async () => {
  const name = readdirSync(shared('bug-reports')).find((file) => file.startsWith('002'));
  const [pasted] = /\[masters] .*?(?= ###)/.exec(readFileSync(shared('bug-reports', name), 'utf8'));
  const text = pasted.replace(/ (?=\[nodes]|\w+-nodes-)/g, '\n');
  const check = (content) => slipwayJson(['preflight', '-i', inventoryFile(content), '--to', '3.9']);
  const { exitCode, report } = await check(text);
  expect([exitCode, report.causes[0].message]).toEqual([
    10,
    expect.stringMatching(/console.*hosts:4 has openshift_schedulable=false/),
  ]);
  expect((await check(text.replace(' openshift_schedulable=false', ''))).exitCode).toBe(0);
});
