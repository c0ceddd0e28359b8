import { existsSync, mkdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Config, Handover, MAX_FAIL_PERCENTAGE } from '../../../src/api/node-updates.ts';
import { filesOf, readIgnition } from '../../../src/node/update/ignition.ts';
import { ManagedFiles } from '../../../src/node/update/managed-files.ts';
import { limitsOf, nextNodes, poolsOf } from '../../../src/operators/machine-config/pool-rules.ts';
import { ROLE_LABEL, render } from '../../../src/operators/machine-config/render.ts';
import { releaseOf } from '../../../src/release/releases.ts';
import { scratch } from '../../support/cli.ts';
import { machineConfig } from '../../support/upgrade.ts';

const withConfig = (config) => ({
  metadata: { name: 'x' },
  spec: { config: { ignition: { version: '3.2.0' }, ...config } },
});
const withFile = (file) => withConfig({ storage: { files: [{ path: '/etc/x', ...file }] } });
const ignitionOf = (files) => readIgnition(machineConfig('x', 'worker', { files }));

test('any bytes survive each way of writing them in a data URL', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (array) => {
      const bytes = Buffer.from(array);
      const forms = [
        { source: `data:,${bytes.toString('hex').replace(/../g, '%$&')}` },
        { source: `data:text/plain;charset=utf-8;base64,${bytes.toString('base64')}\n` },
        { source: `data:;base64,${gzipSync(bytes).toString('base64')}`, compression: 'gzip' },
      ];
      for (const contents of forms) expect(filesOf(readIgnition(withFile({ contents })))[0].content).toEqual(bytes);
    }),
    { seed: 1 },
  );
});

test('the blanks that tools write out ask for nothing', () => {
  const { spec } = withConfig({ passwd: {}, storage: { disks: [], files: null }, networkd: {} });
  const blank = { ...spec, fips: false, kernelType: 'default', kernelArguments: null, extensions: [], osImageURL: '' };
  expect(readIgnition({ spec: blank })).toEqual({ files: [], units: [] });
});

test.each([
  [{ spec: { fips: true, extensions: ['usbguard'] } }, 'spec.fips is not supported; spec.extensions is not supported'],
  [withConfig({ passwd: { users: [{ name: 'core' }] } }), 'spec.config.passwd is not supported'],
  [withConfig({ ignition: { version: '2.2.0' } }), 'must be an Ignition 3 version'],
  [withConfig({ systemd: { units: [{ name: '../x.service' }] } }), 'units[0].name'],
  [withConfig({ systemd: { units: [{ name: 'x.service', mask: true }] } }), 'units[0].mask'],
  [withFile({ path: '/etc/../opt/slipway/x' }), 'must be a plain absolute path'],
  [withFile({ path: '/var/lib/slipway/pki/ca.key' }), "the kernel's or Slipway's"],
  [withFile({ contents: { source: 'https://example.test/x' } }), 'must be a data: URL'],
  [withFile({ contents: { source: 'data:;base64,!!' } }), 'the contents of /etc/x cannot be decoded'],
  [withFile({ user: { name: 'core' } }), 'files[0].user.name'],
])('what no host can honour is refused by name (%#)', (config, message) => {
  expect(() => readIgnition(config)).toThrow(message);
});

test("a custom role overrides the workers' files, and only the content and the version decide the name", () => {
  const matchExpressions = [{ key: ROLE_LABEL, operator: 'In', values: ['worker', 'infra'] }];
  const pool = { metadata: { name: 'infra' }, spec: { machineConfigSelector: { matchExpressions } } };
  const configs = [
    machineConfig('10-infra', 'infra', { files: { '/a': 'infra' } }),
    machineConfig('99-worker', 'worker', { files: { '/a': 'worker', '/b': 'worker' } }),
    machineConfig('50-master', 'master', { files: { '/c': 'master' } }),
  ];
  const { config } = render(pool, configs, releaseOf('1.34.3', 1));
  expect(filesOf(readIgnition(config)).map(({ path, content }) => `${path} ${content.toString()}`)).toEqual([
    '/a infra',
    '/b worker',
  ]);
  expect(render(pool, configs.toReversed(), releaseOf('1.34.3', 2)).config.metadata.name).toBe(config.metadata.name);
  expect(render(pool, configs, releaseOf('1.33.4', 1)).config.metadata.name).not.toBe(config.metadata.name);
});

test('a file or a link that was replaced comes back, and a new one goes', async () => {
  const root = scratch();
  mkdirSync(join(root, 'etc'));
  writeFileSync(join(root, 'etc/own'), 'original');
  symlinkSync('own', join(root, 'etc/link'));
  const files = new ManagedFiles(root, join(root, 'state'));
  await files.write(ignitionOf({ '/etc/link': 'first', '/etc/new': 'first' }));
  expect(readFileSync(join(root, 'etc/own'), 'utf8')).toBe('original');
  await files.write(ignitionOf({ '/etc/own': 'first' }));
  await files.write(ignitionOf({ '/etc/own': 'second' }));
  await files.write(ignitionOf({}));
  expect(readFileSync(join(root, 'etc/own'), 'utf8')).toBe('original');
  expect(readlinkSync(join(root, 'etc/link'))).toBe('own');
  expect(existsSync(join(root, 'etc/new'))).toBe(false);
});

const STATES = {
  old: ['old', 'old', 'Done'],
  updating: ['old', 'new', 'Working'],
  updated: ['new', 'new', 'Done'],
  failed: ['old', 'new', 'Degraded'],
  'failed before': ['old', 'other', 'Degraded'],
};
function node(name, kind, { ready = true, labels = {} } = {}) {
  const [current, desired, state] = STATES[kind];
  const annotations = {
    [Config.current]: current,
    [Config.desired]: desired,
    [Config.state]: state,
    [Handover.current('slipway')]: '1',
  };
  return {
    kind,
    metadata: { name, labels, annotations },
    status: { conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }] },
  };
}

test('a pool never takes more nodes out than it may, and never idles while it has room', () => {
  const anyNode = fc.record({
    kind: fc.constantFrom('old', 'updating', 'updated', 'failed before'),
    ready: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(anyNode), fc.integer({ min: 1, max: 4 }), (specs, maxUnavailable) => {
      const nodes = specs.map(({ kind, ready }, index) => node(`n${index}`, kind, { ready }));
      const isUp = (one) => specs[nodes.indexOf(one)].ready;
      const out = nodes.filter((one) => !isUp(one) || one.kind === 'updating').length;
      const waiting = nodes.filter((one) => isUp(one) && ['old', 'failed before'].includes(one.kind)).length;
      const taken = nextNodes(nodes, 'new', { maxUnavailable, maxFailPercentage: 0 }).filter(isUp);
      expect(taken).toHaveLength(Math.min(waiting, Math.max(0, maxUnavailable - out)));
    }),
    { seed: 1 },
  );
});

test.each([
  [0, 0],
  [24, 0],
  [25, 4],
])('with one failure in a batch of four, a limit of %i percent lets %i more start', (maxFailPercentage, count) => {
  const nodes = [node('a', 'failed'), ...['b', 'c', 'd', 'e', 'f'].map((name) => node(name, 'old'))];
  expect(nextNodes(nodes, 'new', { maxUnavailable: 4, maxFailPercentage })).toHaveLength(count);
});

test('limits round down to at least one, and are refused if they cannot be read', () => {
  const limit = (maxUnavailable, name = 'worker') =>
    limitsOf({ metadata: { name }, spec: { maxUnavailable } }, 10).maxUnavailable;
  expect([limit(undefined), limit(0), limit(3), limit('25%'), limit('5%'), limit(3, 'master')]).toEqual([
    1, 1, 3, 2, 1, 1,
  ]);
  expect(() => limit('many')).toThrow('spec.maxUnavailable');
  expect(() => limitsOf({ metadata: { annotations: { [MAX_FAIL_PERCENTAGE]: '101' } } }, 1)).toThrow(
    MAX_FAIL_PERCENTAGE,
  );
});

test('master beats custom, and custom beats worker', () => {
  const pools = ['infra', 'gpu'].map((name) => ({
    metadata: { name },
    spec: { nodeSelector: { matchLabels: { [name]: '' } } },
  }));
  const of = (...keys) =>
    poolsOf(node('n', 'old', { labels: Object.fromEntries(keys.map((key) => [key, ''])) }), pools);
  expect([of(), of('infra'), of('infra', 'gpu'), of('infra', 'node-role.kubernetes.io/master')]).toEqual([
    ['worker'],
    ['infra'],
    ['gpu', 'infra'],
    ['master'],
  ]);
});
