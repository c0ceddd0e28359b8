// A sample of the sweep's fault points, and a bug that it has to find. SEED chooses another sample.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { NEW } from '../support/upgrade.ts';
import { entryWithBug } from './operators.ts';
import { Plan, tally } from './plan.ts';
import { Run } from './run.ts';

const SEED = Number(process.env.SEED ?? 0);
const SCENARIOS = ['install', 'scale', 'replace'];

const faultless = new Run(NEW);
const expected = {};
beforeAll(async () => {
  for (const scenario of SCENARIOS) expected[scenario] = await faultless.play(scenario);
});
afterAll(() => faultless.dispose());

test('a bug that shows only under faults is caught', async () => {
  const { cluster, operators } = faultless;
  operators.entry = entryWithBug(cluster.root, {
    code: /this\.request\("DELETE",pathOf\(\w+,\w+\),\{[^}]*\}\)/,
    replacement: '$&.catch((error)=>{if(error.status!==500)throw error})',
  });
  operators.current.kill('SIGKILL');
  await faultless.play('scale');
  const outcome = faultless.play('scale', new Plan(SEED, { 500: 1, others: 0 })).then(() => 'nothing was found');
  await expect(outcome).rejects.toThrow('its Node has leaked');
});

test('with a sample of faults, each scenario ends as it does without them', async ({ annotate }) => {
  const [run, plan] = [new Run(NEW), new Plan(SEED, { kill: 0.1, others: 0.25 })];
  onTestFinished(() => run.dispose());
  for (const scenario of SCENARIOS)
    expect(await run.play(scenario, plan, expected[scenario])).toEqual(expected[scenario]);
  await annotate(tally(plan.hits));
  expect(new Set(plan.hits.map((hit) => hit.split(' ').at(-1))).size).toBe(8);
});
