import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hardware } from '../../../src/api/baremetal.ts';
import { chooseVersion, faultIn } from '../../../src/providers/baremetal/ironic/client.ts';
import { instanceInfo } from '../../../src/providers/baremetal/ironic/deployment.ts';
import { hardwareOf } from '../../../src/providers/baremetal/ironic/inventory.ts';

test.each([
  ['1.1', '1.82', '1.82'],
  ['1.1', '1.115', '1.82'],
  ['1.1', '1.81', '1.81'],
  ['1.90', '1.115', '1.90'],
  ['1.1', '1.9', undefined],
  ['2.0', '2.4', undefined],
])('an Ironic with API %s to %s is spoken to in %s', (least, most, chosen) => {
  expect(chooseVersion(least, most)).toBe(chosen);
});

test.each([
  [JSON.stringify({ error_message: JSON.stringify({ faultstring: 'It is locked\nTraceback (most' }) }), 'It is locked'],
  [JSON.stringify({ error_message: { description: 'Too new' } }), 'Too new'],
  ['<h1>Bad\u001b[31m gateway</h1>', '<h1>Bad [31m gateway</h1>'],
])("Ironic's words in %j are %j", (body, words) => {
  expect(faultIn(body)).toBe(words);
});

test.each([
  [{ checksum: 'A'.repeat(32) }, { image_checksum: 'a'.repeat(32) }],
  [{ checksum: 'a'.repeat(128) }, { image_os_hash_algo: 'sha512', image_os_hash_value: 'a'.repeat(128) }],
  [{ checksum: 'http://x.test/SUMS' }, { image_checksum: 'http://x.test/SUMS' }],
  [{ checksum: 'http://x.test/SUMS', checksumType: 'sha256' }, { image_os_hash_value: 'http://x.test/SUMS' }],
])('the checksum of %j reaches Ironic', (image, fields) => {
  expect(instanceInfo({}, { url: 'http://x.test/os', ...image })).toMatchObject(fields);
});

test('an interface is listed for each of its addresses, but not for a link-local one', () => {
  const interfaces = [
    { mac_address: 'AA:00:00:00:00:01', ipv4_address: '10.0.0.9', ipv6_address: '2001:db8::9' },
    { mac_address: 'aa:00:00:00:00:02', ipv4_address: null, ipv6_address: 'fe80::2%eth1' },
  ];
  const { nics } = hardwareOf({ interfaces }, {}, [{ address: 'aa:00:00:00:00:01', pxe_enabled: true }]);
  expect(nics.map(({ ip, pxe }) => [ip, pxe])).toEqual([
    ['10.0.0.9', true],
    ['2001:db8::9', true],
    [undefined, false],
  ]);
});

test('whatever a ramdisk reports fits the status', () => {
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.double(), fc.constant('2400.5'));
  const some = (...keys) => fc.oneof(fc.record(Object.fromEntries(keys.map((key) => [key, odd]))), odd);
  const inventory = fc.record({
    hostname: odd,
    cpu: some('count', 'frequency', 'flags'),
    memory: some('physical_mb'),
    interfaces: fc.array(some('mac_address', 'ipv4_address', 'speed_mbps')),
    disks: fc.array(some('name', 'size', 'rotational')),
  });
  const fits = (found) => hardware.safeParse(hardwareOf(found, {}, [])).success;
  expect(fc.check(fc.property(inventory, fits), { seed: 6, numRuns: 500 }).counterexample).toBeNull();
});
