import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCredentials } from '../../../src/install/openstack/find-credentials.ts';
import { cloudsText, readCloudEntry } from '../../../src/providers/openstack/credentials.ts';
import { scratch } from '../../support/cli.ts';

const CLOUDS = `# From the dashboard
clouds:
  mine:
    auth:
      auth_url: https://keystone.example.test:5000
      username: ada
      password: 007
      project_name: lab
      user_domain_name: Default
    region_name: One
    identity_api_version: 3
`;
const ENTRY = {
  auth: {
    auth_url: 'https://keystone.example.test:5000',
    username: 'ada',
    password: '007',
    project_name: 'lab',
    user_domain_name: 'Default',
  },
  region_name: 'One',
};

const read = (content, name = 'mine') => readCloudEntry(name, { file: 'clouds.yaml', content });

function folderWith(files) {
  const root = scratch();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

test.each([
  ['nothing odd', CLOUDS],
  ['a BOM and CRLF', `\uFEFF${CLOUDS.replaceAll('\n', '\r\n')}`],
  ['JSON with tabs', JSON.stringify({ clouds: { mine: ENTRY } }, null, '\t')],
  ['hyphens, capitals and older names', CLOUDS.replace('project_name', 'tenant-name').replace('username', 'Username')],
  ['a list of regions', CLOUDS.replace('region_name: One', 'regions: [{ name: One }, Two]')],
  ['a key of auth beside it', CLOUDS.replace('      username: ada\n', '').concat('    username: ada\n')],
  ['a merge key', `${CLOUDS.replace('mine:', 'base: &base')}  mine:\n    <<: *base\n`],
  ['another cloud that is broken', `${CLOUDS}  other: { auth_type: v3oidcpassword }\n`],
])('a clouds.yaml with %s gives the same entry', (_, content) => {
  expect(read(content)).toEqual(ENTRY);
});

test.each([
  [CLOUDS.replace('mine', 'yours'), 'clouds.mine: there is no such cloud; the file has yours'],
  ['', 'the file has none under "clouds:"'],
  [CLOUDS.replace('password: 007', 'password:'), 'clouds.mine.auth: password is required'],
  [CLOUDS.replace('007', '*sesame'), 'clouds.yaml:7: not valid YAML: put a value that starts with ! or * in quotes'],
  [`\`\`\`yaml\n${CLOUDS}\`\`\`\n`, 'remove the ``` lines'],
  [CLOUDS.replace('username: ', 'username:\u00A0'), 'no-break spaces'],
  [CLOUDS.replace('007', '{sesame}'), 'auth.password: must be text; put it in quotes'],
  [CLOUDS.replace('https://', 'https://ada:sesame@'), 'auth.auth_url: must not hold a login'],
  [CLOUDS.replace('https://', ''), 'auth.auth_url: must be an http:// or https:// URL'],
  [`${CLOUDS}    auth_type: v3oidcpassword\n`, 'auth_type: must be password or v3applicationcredential'],
  [`${CLOUDS}    auth_type: v3applicationcredential\n`, 'application_credential_secret is required'],
  [`${CLOUDS}    cert: client.pem\n`, 'cert: Slipway cannot use a client certificate'],
  [`${CLOUDS}    verify: perhaps\n`, 'verify: must be true or false'],
  [Buffer.from(CLOUDS, 'utf16le').toString(), 'save it as UTF-8'],
])('a bad clouds.yaml is refused with its cause, and without its secret: %#', (content, message) => {
  expect(() => read(content)).toThrow(message);
  expect(() => read(content)).not.toThrow('sesame');
});

test('any password survives the way into the Secret', () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.string({ minLength: 1, unit: 'grapheme' }), fc.constantFrom('null', '~', 'no', '1e3', ' a ')),
      (password) => {
        const entry = { ...ENTRY, auth: { ...ENTRY.auth, password }, verify: false, api_timeout: 5 };
        expect(read(cloudsText('mine', entry))).toEqual(entry);
      },
    ),
    { seed: 6 },
  );
});

test("the files are found where OpenStack's tools look, with secure.yaml laid on top", async () => {
  const HOME = folderWith({
    '.config/openstack/clouds.yml': CLOUDS.replace('      password: 007\n', ''),
    '.config/openstack/secure.yaml': 'clouds: { mine: { auth: { password: kept apart } } }',
    'xdg/openstack/clouds.yaml': CLOUDS.replace('One', 'Two'),
    'named.yaml': CLOUDS.replace('One', 'Three'),
  });
  const find = (env) => findCredentials('mine', { HOME, ...env });
  expect(await find()).toMatchObject({ region_name: 'One', auth: { username: 'ada', password: 'kept apart' } });
  expect(await find({ XDG_CONFIG_HOME: join(HOME, 'xdg') })).toMatchObject({ region_name: 'Two' });
  expect(await find({ OS_CLIENT_CONFIG_FILE: join(HOME, 'named.yaml') })).toMatchObject({ region_name: 'Three' });
  await expect(find({ OS_CLIENT_CONFIG_FILE: join(HOME, 'lost.yaml') })).rejects.toThrow('lost.yaml: cannot be read');
});

test('of a cacert only the certificates are taken', async () => {
  const block = (kind) => `-----BEGIN ${kind}-----\nAAAA\n-----END ${kind}-----`;
  const HOME = folderWith({
    '.config/openstack/clouds.yaml': `${CLOUDS}    cacert: ~/ca.pem\n`,
    'ca.pem': `${block('PRIVATE KEY')}\n${block('CERTIFICATE')}\n`,
  });
  expect((await findCredentials('mine', { HOME })).ca).toBe(block('CERTIFICATE'));
  writeFileSync(join(HOME, 'ca.pem'), block('PRIVATE KEY'));
  await expect(findCredentials('mine', { HOME })).rejects.toThrow('holds no PEM certificate');
});
