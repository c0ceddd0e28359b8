// Every fault at every distinct request of every scenario: npm run test:sweep. SEEDS chooses the runs,
// and SCENARIOS a part of each. Every run installs a cluster, but with faults only if `install` is chosen.
import { afterAll, test } from 'vitest';
import { OLD } from '../support/upgrade.ts';
import { noFaults, Plan, tally } from './plan.ts';
import { Run } from './run.ts';
import { SCENARIOS } from './scenarios.ts';

const SEEDS = (process.env.SEEDS ?? '0,1').split(',').map(Number);
const CHOSEN = process.env.SCENARIOS?.split(',') ?? Object.keys(SCENARIOS);
const plans = SEEDS.map((seed) => new Plan(seed, { others: 1 }));

const faultless = new Run(OLD);
const endStates = new Map();

/** The run without faults plays each scenario once, when the first of the others is about to. */
function endStateOf(scenario) {
  if (!endStates.has(scenario))
    endStates.set(
      scenario,
      Promise.all(endStates.values()).then(() => faultless.play(scenario)),
    );
  return endStates.get(scenario);
}

afterAll(async () => {
  await faultless.dispose();
  console.log(`In all, ${tally(plans.flatMap(({ hits }) => hits))}`);
});

test.concurrent.for(plans)(
  'seed $seed ends each scenario as the run without faults does',
  { timeout: 1_800_000 },
  async (plan, { expect, onTestFinished }) => {
    const run = new Run(OLD);
    onTestFinished(() => run.dispose());
    for (const scenario of new Set(['install', ...CHOSEN])) {
      const expected = await endStateOf(scenario);
      expect(await run.play(scenario, CHOSEN.includes(scenario) ? plan : noFaults(), expected)).toEqual(expected);
      console.log(`Seed ${plan.seed}, after ${scenario} and ${run.operators.starts} starts: ${tally(plan.hits)}`);
    }
    expect(plan.hits.length).toBeGreaterThanOrEqual(100 * CHOSEN.length);
  },
);
