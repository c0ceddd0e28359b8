import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { planInstall } from '../../src/install/config/plan-install.ts';

const FOLDER = resolve('../shared/samples/install-configs');
const PULL_SECRET = '{"auths":{"registry.example.test":{"auth":"c2VzYW1l"}}}';
const VALUES = { COMPUTE_FLAVOR: 'm1.xlarge', OS_CLOUD: 'mycloud', EXTERNAL_NETWORK: 'public', API_FIP: '192.0.2.10' };
const FILLINGS = [
  (name) => VALUES[name] ?? `'${PULL_SECRET}'`,
  (name) => VALUES[name] ?? PULL_SECRET,
  (name) => VALUES[name] ?? JSON.stringify(JSON.parse(PULL_SECRET), null, 2),
  (name) => VALUES[name] ?? '{}',
  () => 'dummy',
  () => '1',
  () => '',
];

/** Masters, workers, and the last key of each setting that a real install would refuse. */
const EXPECTED = {
  'agent-connected-ha-extlb-dhcp-single-nic.yaml': [3, 3, 'sshKey'],
  'agent-disconnected-3node-intlb-static-bond-vlan-fips.yaml': [3, 0, 'fips sshKey hosts clusterOSImage url'],
  'agent-disconnected-3node-intlb-static-dualstack.yaml': [
    3,
    0,
    'serviceNetwork clusterNetwork sshKey hosts clusterOSImage url apiVIPs',
  ],
  'agent-disconnected-sno-static-single-nic-novip.yaml': [1, 0, 'sshKey mirrors[0] mirrors[0]'],
  'ipi-connected-ha-bond.yaml': [
    3,
    3,
    'sshKey clusterOSImage url networkConfig networkConfig networkConfig networkConfig networkConfig networkConfig',
  ],
  'openstack-base-case.yaml': [3, 3, 'clusterOSImage'],
  'openstack-zero-workers.yaml': [3, 0, 'clusterOSImage'],
  'upi-connected-ha-single-nic.yaml': [3, 3, 'sshKey'],
  'upi-proxied-ha.yaml': [3, 3, 'sshKey additionalTrustBundle'],
};

function rehearse(file, fill) {
  const text = readFileSync(resolve(FOLDER, file), 'utf8').replace(/\$\{(\w+)\}/g, (_, name) => fill(name));
  return planInstall(text, { file, rehearse: true });
}

test.each(readdirSync(FOLDER))('%s is planned however its placeholders are filled', (file) => {
  const [masters, workers, refused] = EXPECTED[file];
  for (const fill of FILLINGS) {
    const { plan, remarks, redacted } = rehearse(file, fill);
    expect(plan).toMatchObject({ nodes: 'simulated', masters: { replicas: masters }, workers: { replicas: workers } });
    expect(JSON.stringify([plan, remarks, redacted])).not.toMatch(/changeme|user:pass|REPLACE_BASE64|c2VzYW1l/);
  }
  const refusals = rehearse(file, FILLINGS[0]).remarks.filter(({ kind }) => kind === 'refused');
  expect(refusals.map(({ path }) => path.split('.').at(-1)).join(' ')).toBe(refused);
});

test('a placeholder that is left in is named with its line', () => {
  const leaving = (name) => (name === 'OS_CLOUD' ? '${OS_CLOUD}' : 'x');
  expect(() => rehearse('openstack-base-case.yaml', leaving)).toThrow(
    'openstack-base-case.yaml:30: platform.openstack.cloud: the placeholder ${OS_CLOUD} was not filled in',
  );
});
