import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Spans } from '../../../src/health/spans.ts';

const spanOf = (longest) =>
  fc.tuple(fc.nat(3_000_000), fc.nat(longest)).map(([from, length]) => ({ from, to: from + length }));

test('finds the span that a scan finds', () => {
  const spans = fc.array(fc.oneof(spanOf(1000), spanOf(200_000), spanOf(5_000_000)), { maxLength: 30 });
  const property = fc.property(spans, spanOf(600_000), (all, period) => {
    const isEven = ({ from }) => from % 2 === 0;
    const scanned = all.find((span) => span.from <= period.to && period.from <= span.to && isEven(span));
    expect(new Spans(all).find(period, isEven)).toBe(scanned);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
