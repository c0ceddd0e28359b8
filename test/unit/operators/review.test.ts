import { expect, test } from 'vitest';
import { Signer } from '../../../src/api/names.ts';
import { refusal } from '../../../src/operators/machine-approver/review.ts';
import { createRequest } from '../../../src/pki/write-request.ts';
import { ALGORITHM, newKey, x509 } from '../../../src/pki/x509.ts';

const identities = [
  { type: 'InternalIP', address: '10.0.0.10' },
  { type: 'InternalIP', address: 'fd00::a' },
  { type: 'Hostname', address: 'w1' },
];
const SERVING = {
  signerName: Signer.kubeletServing,
  username: 'system:node:w1',
  usages: ['server auth', 'key encipherment', 'digital signature'],
};
const CLIENT = {
  signerName: Signer.kubeletClient,
  username: 'system:bootstrap:abcdef',
  usages: ['client auth', 'digital signature'],
};

const pemFor = (subject) => createRequest({ name: 'system:node:w1', groups: ['system:nodes'], ...subject }).request;
const judge = (spec, pem, joined) =>
  refusal({ metadata: { name: 'csr' }, spec: { ...spec, request: btoa(pem) } }, { machine: 'm', identities, joined });

test("a request for the instance's own names is approved", () => {
  expect(judge(SERVING, pemFor({ hosts: ['W1', '10.0.0.10', 'fd00:0::A'] }))).toBeUndefined();
  expect(judge(CLIENT, pemFor({}))).toBeUndefined();
});

test.each([
  [SERVING, { hosts: ['w1', '10.0.0.11'] }, '10.0.0.11'],
  [SERVING, { hosts: ['*.w1'] }, '*.w1'],
  [SERVING, {}, 'names no host'],
  [{ ...SERVING, username: 'system:node:w2' }, { hosts: ['w1'] }, 'system:node:w2 asks'],
  [{ ...SERVING, usages: [...SERVING.usages, 'client auth'] }, { hosts: ['w1'] }, 'usages'],
  [CLIENT, { name: 'system:node:w2' }, 'not a name of Machine m'],
  [CLIENT, { groups: ['system:nodes', 'system:masters'] }, 'subject'],
  [CLIENT, { hosts: ['w1'] }, 'may name no hosts'],
])('refusal %#', (spec, subject, reason) => {
  expect(judge(spec, pemFor(subject))).toContain(reason);
});

test('a Machine that has joined gets no second first certificate', () => {
  expect(judge(CLIENT, pemFor({}), 'Node w1 has already joined')).toContain('already joined');
});

test('names of other kinds, and requests that could be read in two ways, are refused', async () => {
  const names = new x509.SubjectAlternativeNameExtension([
    { type: 'dns', value: 'w1' },
    { type: 'url', value: 'spiffe://other' },
  ]);
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: 'O=system:nodes, CN=system:node:w1',
    keys: (await newKey()).keys,
    signingAlgorithm: ALGORITHM,
    extensions: [names],
  });
  expect(judge(SERVING, request.toString('pem'))).toContain('spiffe://other');
  const fair = pemFor({ hosts: ['w1'] });
  for (const pem of [`${fair}\n${fair}`, 'rubbish']) expect(judge(SERVING, pem)).toContain('cannot be read');
});
