import { expect, test } from 'vitest';
import { Label } from '../../../src/api/names.ts';
import { compare } from '../../../src/install/backup/compare.ts';

function machine(word) {
  const [name, deleted] = word.split('+');
  const labels = { [Label.machineRole]: name.startsWith('m') ? 'master' : 'worker' };
  return { metadata: { name, labels, deletionTimestamp: deleted && '2027-01-01T00:00:00Z' } };
}

function outcome(restored, alive, founder) {
  const survivors = alive.map((name) => ({ machine: machine(name), hostname: name, nodeKind: 'real' }));
  const { kept, lost, strays } = compare(restored.map(machine), survivors, founder);
  return [
    ...kept.map(({ metadata }) => `keep ${metadata.name}`),
    ...lost.map(({ machine, remakeAs }) => `${machine.metadata.name} -> ${remakeAs ?? 'gone'}`),
    ...strays.map(({ hostname }) => `adopt ${hostname}`),
  ];
}

test('a Machine with an instance is kept, one without is made again, and an instance without one is adopted', () => {
  expect(outcome(['w-a', 'w-b', 'w-c+deleted', 'w-d+deleted'], ['w-a', 'w-d', 'w-e'], undefined)).toEqual([
    'keep w-a',
    'keep w-d',
    'w-b -> w-b',
    'w-c -> gone',
    'adopt w-e',
  ]);
});

test.each([
  [
    ['m-1', 'm-0'],
    ['m-1 -> m-1', 'm-0 -> m-0'],
  ],
  [
    ['m-1', 'm-abcde-0'],
    ['m-1 -> m-1', 'm-abcde-0 -> m-0'],
  ],
  [
    ['m-0+deleted', 'm-abcde-0'],
    ['m-0 -> gone', 'm-abcde-0 -> m-0'],
  ],
  [
    ['m-1', 'm-2'],
    ['m-1 -> m-0', 'm-2 -> m-2'],
  ],
])('the fresh first master takes the place of one of %j', (restored, expected) => {
  expect(outcome(restored, [], 'm-0')).toEqual(expected);
});
