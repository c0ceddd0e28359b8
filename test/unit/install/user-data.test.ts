import { execa } from 'execa';
import fc from 'fast-check';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { createAuthority } from '../../../src/pki/certificates.ts';
import { foundingUserData, joiningUserData } from '../../../src/providers/cloud/user-data.ts';
import { hostConfig } from '../../../src/providers/host-config.ts';

const site = { apiVIP: '10.0.0.5', sshKeys: [] };
const token = 'abcdef.0123456789abcdef';
const scriptOf = (userData) => load(userData).write_files.find(({ path }) => path.endsWith('/run')).content;

test("user data fits Nova's limit, and its scripts parse", async () => {
  const joining = joiningUserData(site, { hostname: 'w', ca: (await createAuthority('test')).cert, token });
  const founding = foundingUserData(site, { hostname: 'm', hostKey: 'private', installerKey: 'public' });
  for (const userData of [joining, founding]) {
    expect(userData).toMatch(/^#cloud-config\n/);
    expect(btoa(userData).length).toBeLessThan(65_535);
    expect((await execa('sh', ['-n'], { input: scriptOf(userData) })).exitCode).toBe(0);
  }
});

test('a name, a key or a token never reaches a script or a command line', () => {
  const plain = joiningUserData(site, { hostname: 'w', ca: 'ca', token });
  const text = fc.string({ unit: 'grapheme-ascii', minLength: 1 });
  const property = fc.property(text, text, text, (hostname, key, secret) => {
    const userData = joiningUserData({ ...site, sshKeys: [key] }, { hostname, ca: 'ca', token: secret });
    expect(load(userData)).toMatchObject({ hostname, ssh_authorized_keys: [key], runcmd: load(plain).runcmd });
    expect(scriptOf(userData)).toBe(scriptOf(plain));
  });
  fc.assert(property, { seed: 6 });
});

test('on a cloud a worker can find the masters by the VIP, and a master never relays to itself', () => {
  const cloud = { ...site, platform: 'openstack', masters: 1, apiHost: '203.0.113.9' };
  const cluster = { masterAddresses: ['10.0.0.20'], apiNames: [], cloud };
  const mastersOf = (isMaster) => hostConfig(cluster, { nodeName: 'h', address: '10.0.0.21', isMaster }).join.masters;
  expect(mastersOf(false)).toEqual(['10.0.0.20', '10.0.0.5']);
  expect(mastersOf(true)).toEqual(['10.0.0.20']);
});
