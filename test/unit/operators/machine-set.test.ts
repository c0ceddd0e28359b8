import { expect, test } from 'vitest';
import { isPartWay } from '../../../src/operators/machine-api/machine-set-rules.ts';

const before = { observedGeneration: 1, replicas: 10, readyReplicas: 4 };

test.each([
  ['one more is Ready', { readyReplicas: 5 }, true],
  ['all are Ready', { readyReplicas: 10 }, false],
  ['one is Ready no more', { readyReplicas: 3 }, false],
  ['none is Ready', { readyReplicas: undefined }, false],
  ['the set has grown', { readyReplicas: 5, replicas: 11 }, false],
  ['the spec has changed', { readyReplicas: 5, observedGeneration: 2 }, false],
])("only progress may wait to be written to a set's status: %s", (_what, changes, mayWait) => {
  expect(isPartWay(before, { ...before, ...changes })).toBe(mayWait);
});
