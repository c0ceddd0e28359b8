import { describe, expect, it } from 'vitest';
import { redact } from '../../../src/health/redact.ts';
import { excerpt } from '../../../src/health/wording.ts';

const SECRET = 'Zq7hunter2Zq7hunter2x9';

describe('redact', () => {
  it.each([
    `password: ${SECRET}`,
    `and password: \\"${SECRET}\\"`,
    `"password": "two ${SECRET}"`,
    `password="${SECRET}`,
    `ansible_ssh_pass=${SECRET}`,
    `openshift_master_htpasswd_password='${SECRET}'`,
    `{"auths":{"r.example.test":{"auth":"${SECRET}"}}}`,
    `aws_secret_access_key = ${SECRET}`,
    `client-key-data: ${SECRET}`,
    `token: ${SECRET}`,
    `Authorization: Bearer ${SECRET}`,
    `proxy http://user:${SECRET}@proxy.example.test:3128 refused`,
    `redfish+https://root:a@${SECRET}@192.0.2.1/`,
    `https://blob.example.test/a?sv=1&sig=${SECRET}&x=1`,
    `oc login -u kubeadmin -p ${SECRET}`,
    `oc login --token=sha256~${SECRET}`,
    `ipmitool -U root -P ${SECRET} power status`,
    `eyJhbGciOiJSUzI1NiJ9.${SECRET}.sig`,
    `-----BEGIN RSA PRIVATE KEY----- ${SECRET} -----END`,
  ])('hides the secret in %s', (text) => {
    expect(redact(text)).not.toContain(SECRET);
    expect(redact(text)).toContain('[redacted]');
  });

  it.each(['aB3de-Fg4hi-Jk5lm-No6pq', 'abc123.0123456789abcdef'])('hides %s wherever it stands', (secret) => {
    expect(redact(`it is ${secret} now`)).toBe('it is [redacted] now');
  });

  it.each([
    'secret "pull-secret" not found',
    'failed to get token: connection refused',
    'https://api.example.test:6443/apis/a@b',
    'pod oauth-proxy-5c8d7-k2x7q is Pending',
    'quay.example.test/release@sha256:0123456789abcdef',
    'Basic constraints are missing from the Bearer token',
  ])('leaves %s alone', (text) => expect(redact(text)).toBe(text));
});

it('an excerpt hides a secret before it cuts, and a key over several lines', () => {
  expect(excerpt(`${'a '.repeat(300)}password=${SECRET}${' b'.repeat(80)}`)).not.toContain('hunter');
  expect(excerpt(`-----BEGIN PRIVATE KEY-----\n${SECRET}\n${SECRET}\n-----END`)).not.toContain('hunter');
});
