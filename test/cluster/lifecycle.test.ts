import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import * as api from '../../src/api/resources.ts';
import { slipway, slipwayJson } from '../support/cli.ts';
import { localConfig, testCluster } from '../support/cluster.ts';
import { machines, readyNodes } from '../support/machines.ts';

const recordOf = ({ dir }) => JSON.parse(readFileSync(join(dir, 'state', 'cluster.json'), 'utf8'));

/** Starts an install, and sends it a signal as soon as it prints something that matches. */
async function interrupt(cluster, pattern, signal) {
  const install = slipway(['create', 'cluster', '--dir', cluster.dir, '--log-level', 'debug']);
  install.stderr.on('data', (text) => pattern.test(String(text)) && install.kill(signal));
  return install;
}

test('an install that is killed or interrupted at each stage is finished by the same command', async () => {
  const cluster = testCluster(localConfig());
  for (const stage of [/Slipway \d/, /Using the binaries/, /Starting cluster/, /Waiting up to/]) {
    expect((await interrupt(cluster, stage, 'SIGKILL')).signal).toBe('SIGKILL');
  }
  expect((await interrupt(cluster, /Waiting up to/, 'SIGINT')).exitCode).toBe(8);
  await interrupt(cluster, /API v/, 'SIGKILL');
  for (const { pid } of cluster.processes()) process.kill(pid, 'SIGKILL');
  await interrupt(cluster, /Waiting: /, 'SIGKILL');

  await cluster.create();
  expect(await readyNodes(await cluster.client())).toHaveLength(6);
  expect(readdirSync(join(cluster.dir, 'state', 'disks'))).toHaveLength(6);
  expect(cluster.processes()).toHaveLength(6);
});

test('a cluster through its life: manifests, stop, start, a changed config, dying processes, destroy', async () => {
  const cluster = testCluster(localConfig({ masters: 1, workers: 1 }));
  const own = { namespace: 'mine', name: 'kept' };
  const ownFile = join(cluster.dir, 'manifests', 'mine.yml');
  expect((await cluster.run('create', 'manifests')).exitCode).toBe(0);
  writeFileSync(
    ownFile,
    '\uFEFFkind: Secret\r\napiVersion: v1\r\nmetadata: {name: kept, namespace: mine}\r\nstringData: {a: b}\r\n---\r\n{kind: Namespace, apiVersion: v1, metadata: {name: mine}}\r\n',
  );
  await cluster.create();
  const client = await cluster.client();
  const uids = async () => (await machines(client)).map(({ status }) => status.nodeRef.uid);
  const before = await uids();
  const { clusterID, ports } = recordOf(cluster);

  const copy = join(cluster.root, 'copy');
  cpSync(cluster.dir, copy, { recursive: true, filter: (path) => !path.includes('control-plane') });
  expect((await slipway(['destroy', 'cluster', '--dir', copy])).exitCode).toBe(0);
  expect(cluster.processes()).toHaveLength(6);

  expect((await cluster.run('stop')).exitCode).toBe(0);
  expect(cluster.processes()).toEqual([]);
  expect((await cluster.run('wait-for', 'install-complete')).report.causes[0].code).toBe('ClusterStopped');

  const squatter = createServer().listen(ports.api, '127.0.0.1');
  const blocked = await cluster.run('start');
  await once(squatter.close(), 'close');
  expect([blocked.exitCode, blocked.report.summary]).toEqual([4, expect.stringContaining(`:${ports.api}`)]);

  expect((await cluster.run('start')).exitCode).toBe(0);
  expect((await client.get(api.Secrets, own)).data).toEqual({ a: btoa('b') });
  expect(await uids()).toEqual(before);

  cluster.configure(localConfig({ masters: 3, workers: 1, metadata: { name: 'other' } }));
  const refused = await cluster.run('create', 'cluster');
  expect([refused.exitCode, refused.report.causes.map(({ evidence }) => evidence[0].text)]).toEqual([
    3,
    ['metadata.name', 'controlPlane.replicas'],
  ]);

  for (const { name, pid } of cluster.processes()) if (name !== 'platform') process.kill(pid, 'SIGKILL');
  cluster.configure(localConfig({ masters: 1, workers: 2 }));
  await cluster.create();
  expect(await readyNodes(client)).toHaveLength(3);

  expect((await cluster.run('destroy', 'cluster')).exitCode).toBe(0);
  expect(cluster.processes(clusterID)).toEqual([]);
  expect(readdirSync(cluster.dir, { recursive: true, encoding: 'utf8' }).sort()).toEqual([
    '.openshift_install.log',
    'install-config.yaml',
    'manifests',
    'manifests/mine.yml',
  ]);
});

test('a manifest that the server refuses is named, and deleting the directory ends every process', async () => {
  const cluster = testCluster(localConfig({ masters: 1, workers: 0 }));
  mkdirSync(join(cluster.dir, 'openshift'));
  writeFileSync(
    join(cluster.dir, 'openshift', 'typo.yaml'),
    '{kind: ConfigMap, apiVersion: v1, metadata: {name: a}, dta: {}}',
  );
  const { exitCode, report } = await cluster.run('create', 'cluster');
  expect([exitCode, report.summary]).toEqual([3, expect.stringMatching(/typo\.yaml.*dta/)]);

  const { clusterID } = recordOf(cluster);
  // The daemons are still writing, so a folder can fill again while it is being emptied.
  await vi.waitFor(() => rmSync(cluster.dir, { recursive: true, force: true }), 30_000);
  await expect.poll(() => cluster.processes(clusterID)).toEqual([]);
});

test('a control plane that cannot start is exit 5 at once, in its own words', async () => {
  const cluster = testCluster(localConfig({ masters: 1, workers: 0 }));
  await cluster.run('create', 'manifests');
  mkdirSync(join(cluster.dir, 'state', 'control-plane'));
  writeFileSync(join(cluster.dir, 'state', 'control-plane', 'etcd'), 'a file where a folder belongs');
  const { exitCode, report } = await cluster.run('create', 'cluster', '--timeout', '1h');
  expect([exitCode, report.summary]).toEqual([5, expect.stringMatching(/etcd does not stay up.*not a directory/)]);
});

test('a bad config is exit 3 with all its errors, and creates nothing', async () => {
  const cluster = testCluster(
    'apiVersion: v1\nmetadata:\n  name: Bad_Name\ncompute:\n- name: worker\n  replica: 2\nplatform:\n  local: {}\n',
  );
  const { exitCode, report } = await cluster.run('create', 'cluster');
  expect(exitCode).toBe(3);
  expect(report.causes.map(({ message }) => message)).toEqual([
    expect.stringMatching(/:3: metadata.name/),
    expect.stringMatching(/:6: .*replicas/),
  ]);
  expect(readdirSync(cluster.dir)).toEqual(['install-config.yaml']);
});

test("another installer's directory is neither overwritten nor destroyed", async () => {
  const cluster = testCluster(localConfig());
  writeFileSync(join(cluster.dir, 'metadata.json'), '{}');
  expect((await cluster.run('create', 'cluster')).report.causes[0].code).toBe('ForeignDirectory');
  expect((await cluster.run('destroy', 'cluster')).exitCode).toBe(1);
  expect(existsSync(join(cluster.dir, 'metadata.json'))).toBe(true);
});

test('a directory of a later format is refused by name', async () => {
  const cluster = testCluster(localConfig());
  await cluster.run('create', 'manifests');
  writeFileSync(
    join(cluster.dir, 'state', 'cluster.json'),
    JSON.stringify({ ...recordOf(cluster), formatVersion: 99 }),
  );
  expect((await cluster.run('create', 'cluster')).report.summary).toContain('format version 99');
});

test.each([
  [['create', 'cluster']],
  [['wait-for', 'install-complete', '--timeout', 'soon']],
  [['fault', 'melt', 'x', '--dir', '.']],
])('%j is a usage error, in JSON too', async (args) => {
  const { exitCode, report } = await slipwayJson(args);
  expect([exitCode, report.causes[0].code]).toEqual([2, 'Usage']);
});
