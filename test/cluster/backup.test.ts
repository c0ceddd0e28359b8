// One simulated cluster, backed up once and restored in several ways. Each test builds on those before it.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { create, extract } from 'tar';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findCondition } from '../../src/api/conditions.ts';
import { MACHINE_NAMESPACE } from '../../src/api/names.ts';
import { ClusterOperators, ConfigMaps, MachineSets, Machines, Nodes, Secrets } from '../../src/api/resources.ts';
import { ClusterDirectory } from '../../src/install/directory.ts';
import { listBackups, openBackup } from '../../src/node/control-plane/backup/archive.ts';
import { runBackups } from '../../src/node/control-plane/backup/schedule.ts';
import { ensureClusterKeys } from '../../src/pki/cluster-keys.ts';
import { silentLog } from '../../src/system/log.ts';
import { scoped } from '../../src/system/waiting.ts';
import { scratch, slipway } from '../support/cli.ts';
import { localConfig, TestCluster } from '../support/cluster.ts';

const cluster = new TestCluster(localConfig({ masters: 1, workers: 2 }));
const dir = new ClusterDirectory(cluster.dir);
const secret = { metadata: { namespace: 'default', name: 'kept' }, data: { password: btoa('as before') } };
const late = { metadata: { namespace: 'default', name: 'too-late' } };
const inMachineApi = { namespace: MACHINE_NAMESPACE };
let client, file, backedUp;

const namesOf = async (resource, scope = {}) =>
  (await client.list(resource, scope)).items.map(({ metadata }) => metadata.name).sort();

async function succeed(...args) {
  const result = await cluster.run(...args);
  expect(result.exitCode, result.all).toBe(0);
  return result;
}

/** A copy of the backup, with its files changed. */
async function altered(change) {
  const folder = join(scratch(), 'files');
  mkdirSync(folder);
  extract({ file, cwd: folder, sync: true });
  await change(folder);
  await create({ file: `${folder}.tar.gz`, cwd: folder, gzip: true }, readdirSync(folder));
  return `${folder}.tar.gz`;
}

function edit(path, change) {
  writeFileSync(path, change(readFileSync(path)));
}

function withManifest(fields) {
  return altered((folder) =>
    edit(join(folder, 'backup.json'), (text) => JSON.stringify({ ...JSON.parse(text), ...fields })),
  );
}

beforeAll(async () => {
  await cluster.create();
  client = await cluster.client();
  await client.create(Secrets, secret);
  backedUp = await namesOf(Machines, inMachineApi);
  await succeed('backup');
  [file] = await listBackups(dir.backups);
  await client.create(ConfigMaps, late);
});
afterAll(() => cluster.dispose());

test('a backup is private, leaves nothing beside it, and is never overwritten', async () => {
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readdirSync(dir.backups)).toHaveLength(1);
  const { exitCode, report } = await cluster.run('backup', '--dest', file);
  expect([exitCode, report.summary]).toEqual([1, expect.stringContaining('exists already')]);
});

test('a restore that is not confirmed, or whose backup is unusable, changes nothing', async () => {
  const [cut, text] = [join(scratch(), 'cut.tar.gz'), join(scratch(), 'notes.txt')];
  writeFileSync(cut, readFileSync(file).subarray(0, 20_000));
  writeFileSync(text, 'not a backup\n'.repeat(100));
  const flipped = await altered((folder) => edit(join(folder, 'etcd.db'), (bytes) => bytes.fill(0x55, 9000, 9004)));
  const rekeyed = await altered((folder) => edit(join(folder, 'pki/encryption.json'), () => '{}'));
  const refusals: [string[], number, string][] = [
    [[file], 2, 'Nothing was changed'],
    [[cut, '--yes'], 3, 'cannot be restored'],
    [[text, '--yes'], 3, 'cannot be restored'],
    [[`${file}.absent`, '--yes'], 3, 'no such file'],
    [[flipped, '--yes'], 3, "etcd's snapshot does not match its checksum"],
    [[rekeyed, '--yes'], 3, 'keys do not match their checksum'],
    [[await withManifest({ formatVersion: 2 }), '--yes'], 3, 'format version 2'],
    [[await withManifest({ release: '1.33.4' }), '--yes'], 3, 'it is of release 1.33.4'],
  ];
  const processes = cluster.processes();
  for (const [args, exit, words] of refusals) {
    const { exitCode, report } = await cluster.run('restore', ...args);
    expect([exitCode, report.summary]).toEqual([exit, expect.stringContaining(words)]);
  }
  expect(cluster.processes()).toEqual(processes);
  expect(await client.get(ConfigMaps, late.metadata)).toBeDefined();
});

test("another cluster's backup is refused", async () => {
  const other = new ClusterDirectory(scratch());
  await other.save(await dir.read());
  await ensureClusterKeys(join(other.controlPlane, 'pki'));
  const { exitCode, all } = await slipway(['restore', file, '--yes', '--dir', other.path]);
  expect([exitCode, all]).toEqual([3, expect.stringContaining('of another cluster')]);
});

/** Runs the schedule without pauses, until it has logged `count` lines. */
async function scheduled(backupDir, count) {
  const { binDir, ports, networks } = await dir.platform.settings();
  const place = { dataDir: dir.controlPlane, binDir, address: '127.0.0.1', apiPort: ports.api };
  const config = { ...place, backupDir, networks, apiNames: [], operatorArgs: [] };
  const lines = [];
  await scoped(AbortSignal.timeout(100_000), undefined, (signal, end) => {
    const hear = (line) => lines.push(line) === count && end();
    const log = { ...silentLog, info: hear, error: hear };
    return runBackups(config, undefined, { log, signal }, { every: 0, keep: 2, checkEvery: 10 });
  });
  return lines;
}

async function degradedMessage() {
  const { status } = await client.get(ClusterOperators, { name: 'etcd' });
  return findCondition(status.conditions, 'Degraded').message;
}

test('a scheduled backup that fails is reported by the etcd operator', async () => {
  await scheduled(join(file, 'not-a-folder'), 1);
  await expect.poll(degradedMessage).toMatch(/scheduled backup on this machine failed: ENOTDIR/);
});

test('the schedule keeps the newest few, each of them whole', async () => {
  const backupDir = scratch();
  const written = (await scheduled(backupDir, 3)).map((line) => line.split(' ').at(-1));
  expect(await listBackups(backupDir)).toEqual(written.slice(1));
  expect((await openBackup(written[2], scratch())).release).toBe((await dir.read()).release);
  await expect.poll(degradedMessage).not.toContain('failed');
});

test('a restore goes back, makes watchers list again, and loses no host that was made or deleted since', async () => {
  const deleted = backedUp.find((name) => name.includes('worker'));
  await client.delete(Machines, { ...inMachineApi, name: deleted });
  await expect.poll(() => namesOf(Nodes)).toSatisfy((names) => names.length === 3 && !names.includes(deleted));
  const newer = (await namesOf(Nodes)).find((name) => !backedUp.includes(name));
  await succeed('wait-for', 'install-complete');
  const { resourceVersion } = await client.list(ConfigMaps, { namespace: 'default' });

  const { all } = await succeed('restore', '--yes');
  expect(all).toMatch(new RegExp(`made after the backup.*${newer}`));
  expect(await client.get(ConfigMaps, late.metadata)).toBeUndefined();
  expect((await client.get(Secrets, secret.metadata)).data).toEqual(secret.data);
  const watch = client.watch(ConfigMaps, { namespace: 'default' }, resourceVersion, AbortSignal.timeout(20_000));
  await expect(watch.next()).rejects.toMatchObject({ status: 410 });
  const expected = backedUp.concat(newer).sort();
  expect([await namesOf(Machines, inMachineApi), await namesOf(Nodes)]).toEqual([expected, expected]);
  expect((await client.list(MachineSets, inMachineApi)).items[0].status.readyReplicas).toBe(2);
});

test('the backup alone brings back a cluster that was destroyed', async () => {
  await succeed('destroy', 'cluster');
  expect(existsSync(dir.state)).toBe(false);
  await succeed('restore', '--yes');
  expect((await client.get(Secrets, secret.metadata)).data).toEqual(secret.data);
  expect(await namesOf(Nodes)).toEqual(backedUp);
});
