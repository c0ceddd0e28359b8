import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_INSTALL_CONFIG } from '../../../src/install/config/default-config.ts';
import { config, errorsOf, PULL_SECRET, plan } from './configs.ts';
import { planInstall } from '../../../src/install/config/plan-install.ts';

const HEAD = 'apiVersion: v1\nmetadata: { name: demo }\nplatform:\n  local:\n';
const PRETTY = JSON.stringify(JSON.parse(PULL_SECRET), null, 2);

test.each([
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['a BOM', (text) => `\uFEFF${text}`],
  ['tabs after colons and at line ends', (text) => text.replaceAll(': ', ':\t').replaceAll('\n', '\t\n')],
  ['document markers', (text) => `---\n${text}---\n`],
  ['quoted numbers', (text) => text.replaceAll('replicas: 3', 'replicas: "3"')],
  ['blank values', (text) => `${text.replaceAll('replicas: 3', 'replicas:')}sshKey: ''\nproxy: ~\nnetworking: null\n`],
  ['no for false', (text) => `${text}fips: No\n`],
])('a config with %s gives the same plan', (_, vary) => {
  expect(plan(vary(DEFAULT_INSTALL_CONFIG))).toEqual(plan(DEFAULT_INSTALL_CONFIG));
});

test('a name that looks like a number is kept as written', () => {
  expect(plan(HEAD.replace('demo', '007')).plan.name).toBe('007');
});

test.each([
  `'${PULL_SECRET}'`,
  PULL_SECRET,
  PRETTY,
  `'${PRETTY}'`,
  JSON.stringify(JSON.parse(PULL_SECRET), null, '\t'),
  `|\n  ${PULL_SECRET}`,
  '\n  auths:\n    registry.example.test:\n      auth: c2VzYW1l',
])('the pull secret can be written as %j', (written) => {
  const text = `pullSecret: ${written}\n${HEAD.replace('local', 'none')}baseDomain: example.test\n`;
  const { registries } = planInstall(text, { file: 'config', rehearse: false, hosts: { master: 1, worker: 0 } });
  expect(JSON.parse(registries.pullSecret)).toEqual(JSON.parse(PULL_SECRET));
});

test('anchors and merge keys are followed, and an error in one is shown where it is written', () => {
  const text = `${HEAD}x-pool: &pool\n  replicas: 5\ncontrolPlane: *pool\ncompute:\n- <<: *pool\n  name: worker\n`;
  expect(plan(text).plan).toMatchObject({ masters: { replicas: 5 }, workers: { replicas: 5 } });
  expect(errorsOf(text.replace('5', 'five'))).toEqual([
    expect.stringMatching(/^6 controlPlane.replicas/),
    expect.stringMatching(/^6 compute\[0\].replicas/),
  ]);
});

const laughs = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join()}]`);

test.each([
  ['nothing', '# only a comment\n', 'the file is empty'],
  ['a list', '- a\n', 'must be a mapping'],
  ['two documents', `${HEAD}---\n${HEAD}`, '2 YAML documents'],
  ['UTF-16', Buffer.from(HEAD, 'utf16le').toString(), 'save it as UTF-8'],
  ['a tab as indentation', `${HEAD}\tnodes: real\n`, '5 : not valid YAML: the line is indented with a tab'],
  ['an open quote', `baseDomain: "example.test\n${HEAD}`, '2 : not valid YAML: a quote or bracket before this line'],
  ['a placeholder in braces', `${HEAD}controlPlane: { replicas: \${N} }\n`, '5 : the placeholder ${N}'],
  [
    'a template',
    `${HEAD}baseDomain: {{ domain }}\n`,
    '5 : not valid YAML: this looks like a template that was not filled in',
  ],
  ['a Markdown fence', `\`\`\`yaml\n${HEAD}\`\`\`\n`, 'remove the ``` lines'],
  ['a no-break space', HEAD.replace(' ', '\u00A0'), 'no-break spaces'],
  ['too many bytes', `${HEAD}#${'x'.repeat(9 << 20)}`, 'larger than 8 MiB'],
  ['too much nesting', `${HEAD}x-a: ${'['.repeat(99)}${']'.repeat(99)}`, 'nesting exceeded'],
  ['aliases that multiply', `${HEAD}x-0: &a0 a\n${laughs.join('\n')}`, 'more than 500000 values'],
  ['an alias of itself', `${HEAD}x-a: &a [*a]`, 'nested more than 32 deep'],
])('a file with %s is refused with the cause', (_, text, message) => {
  expect(errorsOf(text)).toEqual([expect.stringContaining(message)]);
});

test('errors stop at a thousand', () => {
  const errors = errorsOf(HEAD + Array.from({ length: 1500 }, (_, n) => `key${n}: 1\n`).join(''));
  expect(errors).toHaveLength(1001);
  expect(errors.at(-1)).toContain('there are more errors');
});

test('any value in any field gives a plan, or errors with lines and no control codes', () => {
  const fields = `compute controlPlane networking platform local baremetal openstack aws hosts bmc faults kind name replicas
    cidr machineNetwork clusterNetwork serviceNetwork hostPrefix pullSecret auths sshKey apiVIPs __proto__ constructor`;
  const key = fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...fields.split(/\s+/)) }, fc.constant('\x1b[2J'));
  const scalar = fc.constantFrom(null, 0, 3, true, '', 'worker', '10.0.0.0/8', '::/0', '\x1b[2J', '${X}');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      scalar,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 4 }),
    ),
  }));
  const property = fc.property(fc.dictionary(key, value, { maxKeys: 4 }), fc.boolean(), (overrides, rehearse) => {
    for (const error of errorsOf(config(overrides), rehearse)) expect(error).toMatch(/^\d+ \P{C}+$/u);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
