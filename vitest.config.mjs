import { defineConfig } from 'vitest/config';

/** Suites that start real processes run one file at a time, so that they fit a small machine. */
const heavy = (name) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    fileParallelism: false,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});

/** Files that mostly wait run side by side. Projects of different `groupOrder` run one after another. */
const waiting = (name, maxWorkers, more) => ({
  test: { ...heavy(name).test, fileParallelism: true, maxWorkers, ...more },
});

/** These wait for nodes to time out, and for graces to end. */
const TIMEOUTS = ['diagnose', 'healing', 'lifecycle'].map((name) => `test/cluster/${name}.test.ts`);

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000, maxWorkers: '100%' } },
      { test: { ...heavy('cluster').test, exclude: TIMEOUTS } },
      waiting('timeouts', TIMEOUTS.length, { include: TIMEOUTS, sequence: { groupOrder: 1 } }),
      ...['ansible', 'oc', 'package', 'samples', 'real', 'long', 'browser', 'faults'].map(heavy),
      { test: { ...heavy('sweep').test, include: ['test/faults/sweep.ts'] } },
      ...['openstack', 'baremetal'].map((name, index) =>
        waiting(name, 2, { globalSetup: `test/${name}/bed/control.ts`, sequence: { groupOrder: 2 + index } }),
      ),
    ],
  },
});
