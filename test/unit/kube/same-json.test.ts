import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sameJson } from '../../../src/kube/write-status.ts';

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, 0, '', '0', false),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('0', 'a'), fc.option(tie('value'), { nil: undefined, freq: 2 })),
  ),
}));
const sent = (data) => JSON.parse(JSON.stringify(data));

test('two values are the same exactly when they are once sent as JSON', () => {
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect([sameJson(a, sent(a)), sameJson(a, b)]).toEqual([true, isDeepStrictEqual(sent(a), sent(b))]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
