import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { DEFAULT_INSTALL_CONFIG } from '../../../src/install/config/default-config.ts';
import { config, errorsOf, PULL_SECRET, plan, remarksOf } from './configs.ts';

const workers = (pool) => ({ compute: [{ name: 'worker', ...pool }] });
const faults = (...list) => ({ platform: { local: { faults: list } } });
const real = { controlPlane: { replicas: 1 }, platform: { local: { nodes: 'real' } } };
const proxy = { proxy: { httpProxy: 'http://proxy.example.test:3128' } };
const mirrors = { imageDigestSources: [{ source: 'a.example.test/x', mirrors: ['b.example.test/x'] }] };
const sshKey = `ssh-ed25519 ${Buffer.from(`\0\0\0\x0bssh-ed25519\0\0\0\x20${'k'.repeat(32)}`).toString('base64')} me@host`;

test('the default config is three simulated masters and three workers', () => {
  const pool = { replicas: 3, additionalNetworks: 0, hosts: [] };
  expect(plan(DEFAULT_INSTALL_CONFIG).remarks).toEqual([]);
  expect(plan(DEFAULT_INSTALL_CONFIG).plan).toEqual({
    name: 'slipway',
    baseDomain: 'example.test',
    platform: 'local',
    nodes: 'simulated',
    masters: pool,
    workers: pool,
    networking: {
      machineNetworks: ['10.0.0.0/16'],
      serviceNetworks: ['172.30.0.0/16'],
      clusterNetworks: [{ cidr: '10.128.0.0/14', hostPrefix: 23 }],
    },
    faults: [],
  });
});

test('a fault is for the workers unless it names a pool, and for all of them unless it has a count', () => {
  const text = config(faults({ kind: 'wrong-address' }, { kind: 'never-joins', pool: 'master', count: 1 }));
  expect(plan(text).plan.faults).toEqual([
    { kind: 'wrong-address', pool: 'worker' },
    { kind: 'never-joins', pool: 'master', count: 1 },
  ]);
});

test('every error is reported at once with its line, those between fields too', () => {
  const text = `apiVersion: v1
metadata:
  name: My_Cluster
controlPlane:
  replicaz: 3
compute:
- name: worker
  replicas: 2
  hyperthreading: enabled
networking:
  machineNetwork:
  - cidr: 10.128.0.0/24
  serviceNetwork: [172.30.0.1/16]
platform:
  local:
    faults:
    - nonsense
    - { kind: never-joins, count: 3 }
fips: false
fips: true
`;
  expect(errorsOf(text)).toEqual([
    expect.stringMatching(/^3 metadata.name: Invalid value: "My_Cluster": a lowercase RFC 1123 subdomain/),
    '5 controlPlane.replicaz: Unknown field; did you mean "replicas"?',
    '9 compute[0].hyperthreading: Unsupported value: "enabled": supported values: "Enabled", "Disabled"; did you mean "Enabled"?',
    '12 networking.machineNetwork[0].cidr: Invalid value: "10.128.0.0/24": machine network must not overlap with the default cluster network 10.128.0.0/14',
    '13 networking.serviceNetwork[0]: Invalid value: "172.30.0.1/16": invalid network address. got 172.30.0.1/16, expecting 172.30.0.0/16',
    '17 platform.local.faults[0]: Invalid value: must be a mapping, with a key such as "kind:", not a single value',
    '18 platform.local.faults[1].count: Invalid value: 3: pool worker has 2 replicas',
    '20 fips: Duplicate field: it is also set on an earlier line',
    "20 fips: Forbidden: Slipway's binaries are not FIPS-validated",
  ]);
});

test.each([
  [{ apiVersion: undefined }, 'apiVersion: Required value'],
  [{ apiVersion: 'v2' }, 'apiVersion: Unsupported value: "v2"'],
  [{ metadata: undefined }, 'metadata.name: Required value'],
  [{ metadata: { nmae: 'demo' } }, 'did you mean "name"?'],
  [{ metadata: { name: 'a'.repeat(55) } }, 'no more than 54 characters'],
  [{ baseDomain: 'exa mple.test' }, 'baseDomain: Invalid value'],
  [{ basedomain: 'example.test' }, 'did you mean "baseDomain"?'],
  [{ replicas: 3 }, 'did you mean controlPlane.replicas?'],
  [{ platform: undefined }, 'must specify one of the platforms'],
  [{ platform: 'local' }, 'must be a mapping, with a key such as "local:"'],
  [{ platform: { locl: {} } }, 'did you mean "local"?'],
  [{ platform: { local: {}, none: {} } }, 'cannot use both "local" and "none"'],
  [{ platform: { none: {} }, baseDomain: 'example.test' }, 'pass -i INVENTORY, or --rehearse'],
  [{ platform: { local: { nodes: 'simulate' } } }, 'did you mean "simulated"?'],
  [{ controlPlane: { replicas: 0 } }, 'must be positive'],
  [{ controlPlane: { replicas: 4 } }, 'must be 1, 3 or 5'],
  [{ controlPlane: [{ replicas: 3 }] }, 'not a list'],
  [workers({ replicas: -1 }), 'must be a whole number'],
  [workers({ replicas: 5001 }), 'no more than 5000'],
  [workers({ name: 'workers' }), 'did you mean "worker"?'],
  [workers({ architecture: 's390x' }), 'compute[0].architecture: Forbidden'],
  [workers({ platform: { aws: {} } }), 'cannot specify "aws" for machine pool'],
  [workers({ platform: { local: { additionalNetworks: 9 } } }), 'at most 8'],
  [{ compute: [{ name: 'worker' }, { name: 'worker' }] }, 'compute[1].name: Duplicate value'],
  [{ ...workers({ replicas: 'many' }), ...faults({ kind: 'never-joins', count: 9 }) }, 'must be a whole number'],
  [faults({ kind: 'inspection-hangs', pool: 'master' }), 'at most the others can be held'],
  [faults({ count: 1 }), 'faults[0].kind: Required value'],
  [faults({ kind: 'never-joins', count: 2 }, { kind: 'wrong-address', count: 2 }), 'earlier faults take 2'],
  [{ fips: 'maybe' }, 'must be true or false'],
  [{ capabilities: { baselineCapabilitySet: 'None' } }, 'capabilities.baselineCapabilitySet: Forbidden'],
  [{ featureSet: 'TechPreviewNoUpgrade' }, 'featureSet: Forbidden'],
  [{ networking: { networkType: 'OpenShiftSDN' } }, 'please use OVNKubernetes'],
  [{ networking: { networkType: 'OVNKubernets' } }, 'did you mean "OVNKubernetes"?'],
  [{ pullSecret: '{"auths":{}}' }, 'pullSecret: Invalid value: auths required'],
  [{ sshKey: sshKey.replace(/.{8} me/, ' me') }, 'sshKey: Invalid value'],
  [{ ...real, ...proxy }, 'proxy: Forbidden'],
  [{ ...real, ...mirrors }, 'imageDigestSources: Forbidden'],
  [workers({ replicas: '${WORKERS}' }), 'the placeholder ${WORKERS} was not filled in'],
])('%j gives exactly one error: %s', (fields, message) => {
  expect(errorsOf(config(fields))).toEqual([expect.stringContaining(message)]);
});

test('settings with nothing to act on are remarked, and those that ask for nothing are not', () => {
  const networking = { networkType: 'OVNKubernetes' };
  const idle = { fips: false, capabilities: {}, publish: 'External', featureSet: '' };
  expect(remarksOf(config({ sshKey, pullSecret: PULL_SECRET, ...proxy, networking, ...idle }))).toEqual([
    'not-exercised sshKey',
    'not-exercised pullSecret',
    'not-exercised proxy',
    'mapped networking.networkType',
  ]);
});

test('real nodes are planned as real, but rehearsed as simulated', () => {
  expect(plan(config(real)).plan.nodes).toBe('real');
  expect(plan(config(real), true).plan.nodes).toBe('simulated');
});

describe('secrets', () => {
  const bmc = (text) => `apiVersion: v1\nplatform:\n  baremetal:\n    hosts:\n    - bmc: ${text}\n`;

  test.each([
    `pullSecret: '{"auths":{"r":{"auth":"sesame"}}`,
    `pullSecret: '{"auths":{"r":{"auth":sesame}}}'`,
    'pullSecret: sesame',
    'pullsecret: sesame',
    'pullSecret: *sesame',
    'pullSecret: !sesame',
    'pullSecret: !sesame!x y',
    'pullSecret:sesame: x',
    'sshKey: "-----BEGIN OPENSSH PRIVATE KEY----- sesame"',
    'proxy: http://me:sesame@proxy.example.test',
    'proxy: { httpProxy: "me:sesame@proxy.example.test" }',
    'baseDomain: example.test\n  pullSecret sesame',
    bmc('{ password:sesame }'),
    bmc('{ password: open,sesame }'),
    bmc('{ password: [sesame] }'),
    bmc('{ password: "open${sesame}" }'),
    bmc('{ password: open${sesame} }'),
    bmc('ipmi://me:sesame@bmc.example.test'),
  ])('no error quotes the one in %j', (text) => {
    const errors = [...errorsOf(text), ...errorsOf(text, true)];
    expect(errors).not.toEqual([]);
    expect(errors.join('\n')).not.toContain('sesame');
  });

  test('the stored config has the defaults, and no secret or fault', () => {
    const secrets = { pullSecret: PULL_SECRET, proxy: { httpProxy: 'http://me:sesame@proxy.example.test' } };
    const { redacted, plan: planned } = plan(config({ ...secrets, ...faults({ kind: 'never-joins' }) }));
    expect(redacted).not.toMatch(/sesame|c2VzYW1l|never-joins/);
    expect(load(redacted)).toMatchObject({ compute: [{ name: 'worker', replicas: 3 }] });
    expect(plan(redacted).plan).toEqual({ ...planned, faults: [] });
  });
});
