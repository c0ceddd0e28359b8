import fc from 'fast-check';
import { expect, test } from 'vitest';
import { overlaps, Spans } from '../../../src/health/spans.ts';

const start = fc.nat(3_000_000);
const ended = (longest) => fc.tuple(start, fc.nat(longest)).map(([from, length]) => ({ from, to: from + length }));
const span = fc.oneof(ended(1000), ended(200_000), ended(5_000_000), fc.record({ from: start }));

test('finds the spans that a scan finds', () => {
  const property = fc.property(fc.array(span, { maxLength: 100, size: 'max' }), span, (all, period) => {
    expect(new Spans(all).during(period)).toEqual(all.filter((one) => overlaps(one, period)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
