import { chmodSync, copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { ENTRY, slipway } from '../support/cli.ts';
import { leftovers, RealCluster, realConfig } from './real-cluster.ts';

function singleNode() {
  const cluster = new RealCluster(realConfig({ workers: 0 }));
  onTestFinished(() => cluster.dispose());
  return cluster;
}

/** Starts an install, and kills it and the platform's daemon `delay` after the first host's disk is being laid out. */
async function killDuringBoot(cluster, delay) {
  const install = slipway(['create', 'cluster', '--dir', cluster.dir]);
  const isBooting = () => existsSync(cluster.onDisk(`${cluster.record.infraID}-master-0`, '/etc/slipway/agent.json'));
  await expect.poll(isBooting, { interval: 5 }).toBe(true);
  const daemon = cluster.processes().find(({ name }) => name === 'platform');
  await sleep(delay);
  process.kill(daemon.pid, 'SIGKILL');
  install.kill('SIGKILL');
  await install;
}

test.each([0, 50, 120, 250, 500])('destroy leaves nothing after a SIGKILL %i ms into a boot', async (delay) => {
  const cluster = singleNode();
  await killDuringBoot(cluster, delay);
  const { clusterID } = cluster.record;
  expect((await cluster.run('destroy', 'cluster')).exitCode).toBe(0);
  expect(await leftovers(cluster, clusterID)).toEqual([]);
});

test('two clusters run side by side: one resumed after a SIGKILL, one by a Node in a home directory', async () => {
  const [resumed, moved] = [singleNode(), singleNode()];
  await killDuringBoot(resumed, 120);
  const home = join(moved.root, "a user's home");
  const [node, entry] = [join(home, '.nvm/bin/node'), join(home, 'slipway/slipway.js')];
  mkdirSync(dirname(node), { recursive: true, mode: 0o700 });
  copyFileSync(process.execPath, node);
  cpSync(dirname(ENTRY), dirname(entry), { recursive: true });
  const strictUmask = ['-c', 'umask 077; exec "$@"', 'sh'];
  await Promise.all([
    resumed.create(),
    execa('sh', [...strictUmask, node, entry, 'create', 'cluster', '--dir', moved.dir]),
  ]);

  // A copy of a directory names the same cluster, and still owns none of its hosts.
  const copy = join(resumed.root, 'copy');
  for (const file of ['state/cluster.json', 'state/platform/platform.json'])
    cpSync(join(resumed.dir, file), join(copy, file));
  expect((await slipway(['destroy', 'cluster', '--dir', copy])).exitCode).toBe(0);
  expect((await moved.run('destroy', 'cluster')).exitCode).toBe(0);
  expect((await resumed.run('wait-for', 'install-complete', '--timeout', '20s')).exitCode).toBe(0);
});

test('a control plane that cannot start is named, with its log', async () => {
  const cluster = singleNode();
  await killDuringBoot(cluster, 0);
  await cluster.run('stop');
  const notAFolder = cluster.onDisk(`${cluster.record.infraID}-master-0`, '/var/lib/slipway/etcd');
  writeFileSync(notAFolder, '');
  const { exitCode, report } = await cluster.run('create', 'cluster');
  expect(exitCode).toBe(5);
  expect(report.causes[0].message).toMatch(/^etcd does not stay up: .*not a directory/);
  expect(readFileSync(report.causes[0].remedy.replace('Its log is ', ''), 'utf8')).toContain('not a directory');
});

test('a boot that fails says why, and the install goes on once that is mended', async () => {
  const cluster = singleNode();
  await killDuringBoot(cluster, 0);
  await cluster.run('stop');
  const disk = cluster.onDisk(`${cluster.record.infraID}-master-0`);
  rmSync(join(disk, 'proc'), { recursive: true, force: true });
  writeFileSync(join(disk, 'proc'), '');
  const { exitCode, report } = await cluster.run('create', 'cluster');
  expect(exitCode).toBe(4);
  expect(report.summary).toMatch(/master-0 did not boot: EEXIST.*\/proc/);
  await cluster.run('stop');
  rmSync(join(disk, 'proc'));
  await cluster.create();
});

test('without root, it says so before it starts anything', async () => {
  const cluster = singleNode();
  const product = join(cluster.root, 'product');
  cpSync(dirname(ENTRY), product, { recursive: true });
  copyFileSync(process.execPath, join(product, 'node'));
  for (const folder of [cluster.root, cluster.dir]) chmodSync(folder, 0o777);
  const args = [join(product, 'slipway.js'), 'create', 'cluster', '--dir', cluster.dir];
  const { exitCode, stderr } = await execa(join(product, 'node'), args, {
    uid: 65_534,
    gid: 65_534,
    cwd: product,
    reject: false,
  });
  expect([exitCode, stderr]).toEqual([4, expect.stringContaining('they need root')]);
  expect(existsSync(join(cluster.dir, 'state', 'disks'))).toBe(false);
});
