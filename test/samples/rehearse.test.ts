import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { testCluster } from '../support/cluster.ts';

const FOLDER = resolve('../shared/samples/install-configs');
const VALUES = {
  COMPUTE_FLAVOR: 'm1.xlarge',
  OS_CLOUD: 'mycloud',
  EXTERNAL_NETWORK: 'public',
  API_FIP: '192.0.2.10',
  PULL_SECRET: `'{"auths":{"example.test":{"auth":"c2VzYW1l"}}}'`,
};

test.each(readdirSync(FOLDER))('%s rehearses to exit 0', async (file) => {
  const config = readFileSync(join(FOLDER, file), 'utf8').replace(/\$\{(\w+)\}/g, (_, name) => VALUES[name]);
  const cluster = testCluster(config);
  const { report, all } = await cluster.create('--rehearse');
  expect(report.summary).toMatch(/^Rehearsal: .*simulated/);
  expect(report.notes.map(({ message }) => message).join()).toContain('OVNKubernetes');
  expect(
    report.notes.some(({ code, message }) => code === 'RealInstallWouldRefuse' && message.includes(': fips:')),
  ).toBe(/^fips: true/m.test(config));
  expect(all + readFileSync(join(cluster.dir, 'rehearsal', '.openshift_install.log'), 'utf8')).not.toMatch(
    /changeme|user:pass|c2VzYW1l/,
  );
  expect([existsSync(cluster.kubeconfig), existsSync(join(cluster.dir, 'rehearsal', 'auth', 'kubeconfig'))]).toEqual([
    false,
    true,
  ]);
});
