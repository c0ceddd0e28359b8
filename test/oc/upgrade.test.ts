import { expect, test } from 'vitest';
import { localConfig, testCluster } from '../support/cluster.ts';
import { ocFor } from '../support/oc.ts';
import { NEW, OLD } from '../support/upgrade.ts';

test('oc finds an update, starts it and follows it', async () => {
  const cluster = testCluster(localConfig({ masters: 3, workers: 2 }));
  await cluster.create('--release', OLD);
  const oc = ocFor(cluster);
  const pause = (paused) => oc('patch', 'mcp/worker', '--type=merge', '-p', JSON.stringify({ spec: { paused } }));
  const slowly = { interval: 1000, timeout: 150_000 };

  expect(await oc('adm', 'upgrade')).toMatch(/Recommended updates:\s+VERSION\s+IMAGE\s+1\.34\.3\s+slipway\/release/);
  expect(await oc('adm', 'upgrade', 'status')).toBe('The cluster is not updating.');
  await oc('adm', 'upgrade', '--to', NEW);
  await expect.poll(() => oc('adm', 'upgrade')).toContain(`Working towards ${NEW}`);
  await expect.poll(() => pause(true)).toContain('patched');

  await expect
    .poll(() => oc('adm', 'upgrade', 'status', '--details=nodes'), slowly)
    .toMatch(/All control plane nodes successfully updated to 1\.34\.3/);
  const status = await oc('adm', 'upgrade', 'status');
  expect(status).toMatch(/Target Version:\s+1\.34\.3 \(from 1\.33\.4\)/);
  expect(status).toMatch(/worker\s+Excluded/);
  expect(await oc('get', 'mcp', 'worker')).toMatch(/rendered-worker-\w{32}\s+False\s+False\s+False\s+2\s+0\s+0\s+0/);
  expect(await oc('version')).toContain(`Server Version: ${OLD}`);

  await pause(false);
  await expect.poll(() => oc('adm', 'upgrade'), slowly).toContain(`Cluster version is ${NEW}`);
  expect(await oc('version')).toContain(`Server Version: ${NEW}\nKubernetes Version: v${NEW}`);
  expect(await oc('get', 'mcp', 'worker')).toMatch(/True\s+False\s+False\s+2\s+2\s+2\s+0/);
});
