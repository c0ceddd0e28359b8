import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { scrubObject, scrubText } from '../../../src/evidence/gather/scrub.ts';
import { csr } from '../../support/cluster-objects.ts';

const SECRET = 'hunter';
const KEY = `-----BEGIN EC PRIVATE KEY-----\nMHcCAQEE\n${SECRET}\n-----END EC PRIVATE KEY-----\n`;
const object = (body, metadata) => ({ kind: 'Thing', metadata: { name: 'thing', ...metadata }, ...body });
const container = (fields) => object({ spec: { containers: [fields] } });
const data = (value, key = 'config') => object({ data: { [key]: value } });

test.each([
  ['an environment variable', container({ env: [{ name: 'DB_PASSWORD', value: SECRET }] })],
  ['a key in the environment', container({ env: [{ name: 'SIGNING_KEY', value: SECRET }] })],
  ['a URL in the environment', container({ env: [{ name: 'HTTP_PROXY', value: `http://me:${SECRET}@proxy.test` }] })],
  ['a header', container({ probe: { httpHeaders: [{ name: 'Authorization', value: SECRET }] } })],
  ['a flag', container({ args: [`--cookie-secret=${SECRET}`] })],
  ["a flag's next word", container({ args: ['--bind-password', SECRET] })],
  ['a script', container({ command: ['sh', '-c', `export MY_SECRET=${SECRET}\nrun`] })],
  ['an annotation', object({}, { annotations: { 'example.test/token': SECRET } })],
  ['JSON in an annotation', object({}, { annotations: { note: `{"env":[{"name":"TOKEN","value":"${SECRET}"}]}` } })],
  [
    'the last applied copy',
    object({}, { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': SECRET } }),
  ],
  ["a ConfigMap's key", data(SECRET, 'adminPassword')],
  ['a private key', data(KEY)],
  ['several words in YAML', data(`bmc:\n  password: my ${SECRET}\n`)],
  ['a block in YAML', data(`token: |\n  ${SECRET}\n`)],
  ['YAML that does not parse', data(`a: {{ b }} c\nsecret: my ${SECRET}\n`)],
  ['an INI file', data(`[Global]\nuser = me\npassword  =  my ${SECRET}\n`)],
  ['binary data', object({ binaryData: { store: SECRET } })],
  ['a message', object({ message: `login failed with password=${SECRET}` })],
])('a secret in %s is taken out', (_, before) => {
  const after = scrubObject(before);
  expect(JSON.stringify(after)).not.toContain(SECRET);
  expect(after.metadata.name).toBe('thing');
});

test('a private key that spans the lines of a log is taken out', () => {
  expect(scrubText(`before\n${KEY}after\n`)).toMatch(/^before\n-----BEGIN[^\n]*\nafter\n$/);
});

test.each([
  `I0102 FLAG: --session-secret="${SECRET}"`,
  `{"level":"info","secret":"${SECRET}"}`,
  `level=info msg="starting with ADMIN_SECRET=${SECRET}"`,
  `args=--session-secret=${SECRET}`,
])('a secret in the log line %s is taken out', (line) => {
  expect(scrubText(line)).not.toContain(SECRET);
});

test('what only points at a secret is kept', () => {
  const pod = container({
    args: ['--token-file=/run/token', '--v', '2'],
    env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }],
    volumes: [{ secret: { secretName: 'serving-cert', defaultMode: 420 } }],
    automountServiceAccountToken: true,
  });
  expect(scrubObject(pod)).toEqual(pod);
});

test('what the rules read is kept', () => {
  const request = csr('csr-1', 'worker-0');
  expect(scrubObject(request)).toEqual(request);
  const failed = object({ status: { errorMessage: 'InvalidCredentials: the role has expired' } });
  expect(scrubObject(failed)).toEqual(failed);
  const config = scrubObject(data(`compute:\n- replicas: 2\npullSecret: '{"auths": "${SECRET}"}'\n`));
  expect(load(config.data.config)).toEqual({ compute: [{ replicas: 2 }], pullSecret: '[redacted]' });
});
