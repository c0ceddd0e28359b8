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

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000 } },
      ...['cluster', 'ansible', 'oc', 'package', 'samples', 'real', 'long', 'browser', 'faults'].map(heavy),
      { test: { ...heavy('sweep').test, include: ['test/faults/sweep.ts'] } },
      // Its one cluster mostly waits, so the tests of the services' APIs run beside it.
      {
        test: {
          ...heavy('openstack').test,
          fileParallelism: true,
          maxWorkers: 2,
          globalSetup: 'test/openstack/bed/control.ts',
        },
      },
      // So does this one, on other servers than those of the tests beside it.
      {
        test: {
          ...heavy('baremetal').test,
          fileParallelism: true,
          maxWorkers: 2,

          globalSetup: 'test/baremetal/bed/control.ts',
        },
      },
    ],
  },
});
