import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { WorkQueue } from '../../../src/kube/work-queue.ts';

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] }));
afterEach(() => vi.useRealTimers());

test('a key never runs twice at once, the limit holds, and every add is followed by a run', async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c', 'd'), fc.nat(15)), { maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(steps, fc.integer({ min: 1, max: 3 }), async (adds, limit) => {
      const [running, owed, faults] = [new Set(), new Set(), []];
      const queue = new WorkQueue(limit, async (key) => {
        if (running.has(key) || running.size >= limit) faults.push(key);
        running.add(key);
        owed.delete(key);
        await new Promise((resolve) => setTimeout(resolve, 10));
        running.delete(key);
      });
      queue.open();
      for (const [key, gap] of adds) {
        owed.add(key);
        queue.add(key);
        await vi.advanceTimersByTimeAsync(gap);
      }
      await vi.runAllTimersAsync();
      expect([faults, [...owed]]).toEqual([[], []]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('the earliest delay wins, and a closed queue runs nothing', async () => {
  const runs = [];
  const queue = new WorkQueue(1, async (key) => void runs.push(key));
  queue.open();
  for (const ms of [500, 100, 300]) queue.addAfter('a', ms);
  await vi.advanceTimersByTimeAsync(100);
  expect(runs).toEqual(['a']);
  await vi.advanceTimersByTimeAsync(1000);
  queue.addAfter('b', 10);
  queue.close();
  await vi.runAllTimersAsync();
  expect(runs).toEqual(['a']);
});
