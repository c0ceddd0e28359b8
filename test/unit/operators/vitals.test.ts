import { expect, test } from 'vitest';
import { Vitals } from '../../../src/operators/runtime/vitals.ts';
import { HOUR } from '../../../src/system/duration.ts';

const WELL = {
  waitingFor: () => undefined,
  brokenWatches: () => [],
  errors: () => [],
  depth: () => 0,
  busyFor: () => 0,
};

function leaderWith(state) {
  const [vitals, term] = [new Vitals(), new AbortController()];
  vitals.claimed(undefined);
  vitals.lead({ running: () => undefined }, term.signal)('etcd')('Backups', { ...WELL, ...state });
  return { vitals, term };
}

test('it is ready only once it has read its Lease and, if it leads, has started every operator', () => {
  expect(new Vitals().unready()).toEqual([expect.stringContaining('Lease')]);
  const { vitals } = leaderWith({});
  expect(vitals.unready()).toEqual([expect.stringContaining('has not started')]);
  vitals.started();
  expect(vitals.unready()).toEqual([]);
  vitals.claimed('no answer');
  expect([vitals.unready(), vitals.stuck()]).toEqual([['no answer'], []]);
});

test.each([
  ['has not started', { waitingFor: () => 'forbidden' }, 1, 0],
  ['has a broken watch', { brokenWatches: () => ['cut'] }, 1, 0],
  ['fails on one object', { errors: () => ['a: refused'] }, 0, 0],
  ['never ends a pass', { busyFor: () => HOUR }, 1, 1],
])('a controller that %s is judged by name, until the term ends', (_, state, unready, stuck) => {
  const { vitals, term } = leaderWith(state);
  vitals.started();
  const named = (count) => Array(count).fill(expect.stringMatching(/^etcd\/Backups: /));
  expect([vitals.unready(), vitals.stuck()]).toEqual([named(unready), named(stuck)]);
  term.abort();
  expect([vitals.unready(), vitals.stuck()]).toEqual([[], []]);
});
