import { expect, test } from 'vitest';
import { availability, GRACE, troubleStart } from '../../../src/health/grace.ts';

const MINUTE = 60_000;
const up = [{ name: 'up', ready: true, planned: false }];
const down = (troubledSince, planned = false) => [{ name: 'down', ready: false, troubledSince, planned }];

test.each([
  ['an unplanned absence, within its grace', [up, up, down(0)], 4.9, 0, 5],
  ['the same, at its end', [up, up, down(0)], 5, 1, undefined],
  ['a planned reboot, within its grace', [up, up, down(0, true)], 19, 0, 20],
  ['the same, at its end', [up, up, down(0, true)], 20, 1, undefined],
  ['a master that was never Ready', [up, up, down(undefined, true)], 0, 1, undefined],
  ['a place with no Machine', [up, up, []], 0, 1, undefined],
  ['a new master beside the one that it replaces', [up, up, [...up, ...down(undefined)]], 60, 0, undefined],
  ['two of three', [up, down(0, true), down(0, true)], 0, 2, undefined],
  ['two of five', [up, up, up, down(0), down(MINUTE)], 2, 0, 5],
])('%s', (_name, places, minute, unavailable, changesAt) => {
  const result = availability(places, GRACE, minute * MINUTE);
  expect([result.unavailable, result.changesAt]).toEqual([unavailable, changesAt && changesAt * MINUTE]);
});

test('flapping keeps the clock, and only a lasting recovery clears it', () => {
  let start;
  for (let minute = 1; minute <= 10; minute++)
    start = troubleStart(start, { ready: minute % 2 === 0, since: minute * MINUTE }, GRACE, minute * MINUTE);
  expect(start).toBe(MINUTE);
  expect(troubleStart(start, { ready: true, since: 10 * MINUTE }, GRACE, 15 * MINUTE)).toBeUndefined();
});
