import { expect, test } from 'vitest';
import { unite } from '../../../src/operators/runtime/union.ts';

const NOW = Date.parse('2027-01-01T12:00:00Z');
const input = (type, status, secondsAgo, reason, message) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: new Date(NOW - secondsAgo * 1000).toISOString(),
});

test('with no input the answer is Unknown', () => {
  expect(unite('Available', [input('ADegraded', 'False', 0)], NOW, 0).condition).toEqual({
    type: 'Available',
    status: 'Unknown',
    reason: 'NoData',
  });
});

test('a young fault waits out the inertia, and says when it will count', () => {
  expect(unite('Degraded', [input('ADegraded', 'True', 30, 'Error')], NOW, 120_000)).toMatchObject({
    condition: { status: 'False' },
    maturesAt: NOW + 90_000,
  });
});

test('once one fault is old enough, all are reported, in order', () => {
  const inputs = [
    input('BDegraded', 'True', 121, 'Old', 'x\nx\ny'),
    input('ADegraded', 'Unknown', 1, undefined, 'z'),
    input('CDegraded', 'False', 500, 'Fine', 'ok'),
  ];
  expect(unite('Degraded', inputs, NOW, 120_000).condition).toEqual({
    type: 'Degraded',
    status: 'True',
    reason: 'A::B_Old',
    message: 'ADegraded: z\nBDegraded: x\nBDegraded: y',
  });
});

test('an Unknown input alone gives Unknown, never the good value', () => {
  expect(
    unite('Available', [input('AAvailable', 'True', 0), input('BAvailable', 'Unknown', 0)], NOW, 0).condition.status,
  ).toBe('Unknown');
});
