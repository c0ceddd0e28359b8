import fc from 'fast-check';
import { expect, test } from 'vitest';
import { infraIdOf } from '../../../src/install/record.ts';
import { addressAt } from '../../../src/system/cidr.ts';
import { formatDuration, parseDuration } from '../../../src/system/duration.ts';

test('a duration reads back as it was written', () => {
  fc.assert(
    fc.property(fc.nat(1e7), (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000),
    { seed: 1 },
  );
  expect([formatDuration(6_505_000), formatDuration(300_000)]).toEqual(['1h48m25s', '5m0s']);
  expect(['30', '-5s', '5 m', ''].map(parseDuration)).toEqual(Array(4).fill(undefined));
});

test('addresses carry across bytes in both families', () => {
  expect([addressAt('10.0.128.0/17', 300), addressAt('fd10:90::/64', 65_546)]).toEqual(['10.0.129.44', 'fd10:90::1:a']);
});

test("an infrastructure ID follows upstream's rule", () => {
  expect(infraIdOf('a.very.long--cluster.name.indeed')).toMatch(/^a-very-long-cluster-n-[a-z0-9]{5}$/);
  expect(infraIdOf('twenty-characters-xy.z')).toMatch(/^twenty-characters-xy-[a-z0-9]{5}$/);
});
