import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { ConfigMaps, MachineSets } from '../../src/api/resources.ts';
import { Client } from '../../src/kube/client.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { ENTRY, scratch } from '../support/cli.ts';
import { localConfig } from '../support/cluster.ts';
import { readyNodes } from '../support/machines.ts';

/** A small file system that exists only in a mount namespace of its own, and a way to run Slipway on it. */
async function smallDisk() {
  const dir = scratch();
  const script = 'mount -t tmpfs -o size=200m tmpfs "$0" && echo mounted && exec cat';
  const holder = execa('unshare', ['--mount', '--propagation=private', 'sh', '-c', script, dir]);
  await Promise.race([once(holder.stdout, 'data'), holder]);
  const run = async (...args) => {
    const command = [
      `--mount=/proc/${holder.pid}/ns/mnt`,
      process.execPath,
      ENTRY,
      ...args,
      '--dir',
      dir,
      '-o',
      'json',
    ];
    const { exitCode, stdout } = await execa('nsenter', command, { reject: false });
    return { exitCode, ...JSON.parse(stdout) };
  };
  onTestFinished(async () => {
    await run('destroy', 'cluster');
    holder.stdin.end();
    await holder;
  });
  return { dir, run, path: (...names) => join(`/proc/${holder.pid}/root`, dir, ...names) };
}

test('a full disk is named by every command, loses nothing, and needs only to be freed', async () => {
  const { dir, run, path } = await smallDisk();
  writeFileSync(path('install-config.yaml'), localConfig({ masters: 1, workers: 1 }));
  expect(await run('create', 'cluster')).toMatchObject({ exitCode: 0 });
  const client = new Client(await loadKubeconfig([path('auth', 'kubeconfig')]), { timeoutMs: 2000 });
  onTestFinished(client.close);
  const [set] = (await client.list(MachineSets)).items;
  const written = new Map();
  const write = async (name) => {
    const data = { text: randomBytes(300_000).toString('hex') };
    await client.create(ConfigMaps, { metadata: { namespace: 'default', name }, data });
    written.set(name, data.text);
  };
  await write('before');

  expect(() => writeFileSync(path('filler'), Buffer.alloc(200 * 2 ** 20))).toThrow('ENOSPC');
  await client.patch(MachineSets, set.metadata, { spec: { replicas: 2 } });
  const writeUntilRefused = async () => {
    for (let count = 0; count < 50; count++) await write(`during-${count}`);
  };
  await expect(writeUntilRefused()).rejects.toMatchObject({ code: expect.stringMatching(/^Api/) });

  const named = { code: 'DiskFull', message: expect.stringContaining(dir) };
  const answers = await Promise.all([run('wait-for', 'install-complete'), run('start'), run('diagnose')]);
  expect(answers).toMatchObject(
    [4, 4, 10].map((exitCode) => ({ exitCode, causes: expect.arrayContaining([expect.objectContaining(named)]) })),
  );

  rmSync(path('filler'));
  await expect.poll(() => readyNodes(client).catch(() => []), { interval: 500 }).toHaveLength(3);
  for (const [name, text] of written)
    expect((await client.get(ConfigMaps, { namespace: 'default', name }))?.data.text === text, name).toBe(true);
  expect(await run('wait-for', 'install-complete')).toMatchObject({ exitCode: 0 });
});
