import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRequest } from '../../../src/pki/read-request.ts';
import { createRequest } from '../../../src/pki/write-request.ts';
import { x509 } from '../../../src/pki/x509.ts';
import { canonicalAddress } from '../../../src/system/cidr.ts';

const words = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 150 });
const host = fc.oneof(
  fc.record({ type: fc.constant('dns'), value: fc.domain() }),
  fc.record({
    type: fc.constant('ip'),
    value: fc.oneof(fc.ipV4(), fc.constantFrom('fd00::a', '2001:db8:0:1:2:3:4:5')),
  }),
);

test('a request reads back as it was written, and the X.509 library accepts its signature', async () => {
  const roundTrip = async (name, groups, names) => {
    const { request } = createRequest({ name, groups, hosts: names.map(({ value }) => value) });
    const { alternativeNames, ...subject } = readRequest(request);
    expect(subject).toEqual({ commonNames: [name], groups });
    expect(
      alternativeNames.map(({ type, value }) => ({ type, value: type === 'ip' ? canonicalAddress(value) : value })),
    ).toEqual(names);
    expect(await new x509.Pkcs10CertificateRequest(request).verify()).toBe(true);
  };
  await fc.assert(fc.asyncProperty(words, fc.array(words), fc.array(host), roundTrip), { seed: 1, numRuns: 40 });
});
