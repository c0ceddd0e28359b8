import { appendFileSync, existsSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import * as api from '../../src/api/resources.ts';
import { PlatformStore } from '../../src/providers/local/store.ts';
import { findRelease, REVISION } from '../../src/release/releases.ts';
import { localConfig, TestCluster, testCluster } from '../support/cluster.ts';
import { blamed } from '../support/machines.ts';
import {
  annotation,
  kubeletVersions,
  laterSlipway,
  listNodes,
  machineConfig,
  NEW,
  OLD,
  poolCondition,
  programsWith,
  serverVersion,
  UPGRADE,
  VERSION,
  versionCondition,
} from '../support/upgrade.ts';
import { Saboteur, Stage } from '../support/upgrade-kills.ts';

const pidOf = (cluster, name) => cluster.processes().find((process) => process.name === name)?.pid;

describe('one cluster, from refusals to a finished update', () => {
  const cluster = new TestCluster(localConfig({ masters: 3, workers: 3 }));
  let client;
  const patchVersion = (spec) => client.patch(api.ClusterVersions, VERSION, { spec });
  const patchPool = (name, spec) => client.patch(api.MachineConfigPools, { name }, { spec });
  const cordon = ({ metadata }, unschedulable) => client.patch(api.Nodes, metadata, { spec: { unschedulable } });
  const acceptance = () => versionCondition(client, 'ReleaseAccepted');
  const history = async () => (await client.get(api.ClusterVersions, VERSION)).status.history;
  const onDisk = ({ metadata }, path) => join(cluster.dir, 'state', 'disks', metadata.name, 'root', path);
  const isUntouched = async () => {
    expect(await history()).toHaveLength(1);
    expect([await serverVersion(client), ...(await kubeletVersions(client))]).toEqual(Array(7).fill(OLD));
  };
  const withdraw = async () => {
    await patchVersion({ desiredUpdate: null });
    await expect.poll(acceptance).toMatchObject({ status: 'True' });
  };

  beforeAll(async () => {
    await cluster.create('--release', OLD);
    client = await cluster.client();
  });
  afterAll(() => cluster.dispose());

  test('with all masters cordoned, the command and the operator both refuse, and nothing changes', async () => {
    const masters = await listNodes(client, 'master');
    for (const master of masters) await cordon(master, true);
    const { generation } = (await client.get(api.ClusterVersions, VERSION)).metadata;
    const { exitCode, report } = await cluster.run(...UPGRADE);
    expect(exitCode).toBe(10);
    expect(JSON.stringify(report.causes)).toMatch(/console/);
    expect(blamed(report)).toContain(masters[0].metadata.name);
    expect((await client.get(api.ClusterVersions, VERSION)).metadata.generation).toBe(generation);

    await patchVersion({ desiredUpdate: { version: NEW } });
    await expect.poll(acceptance).toMatchObject({ status: 'False', reason: 'PreconditionChecks' });
    expect((await acceptance()).message).toMatch(/Precondition "Preflight" failed/);
    await withdraw();
    await isUntouched();
    for (const master of masters) await cordon(master, false);
  });

  test('a corrupt release is refused before any node changes', async () => {
    // The gate holds the update back while the platform's copy of the release is spoilt.
    const gates = { namespace: 'openshift-config-managed', name: 'admin-gates' };
    await client.apply(api.Namespaces, { metadata: { name: gates.namespace } });
    await client.create(api.ConfigMaps, { metadata: gates, data: { 'ack-1.33-removals': 'Some APIs go away.' } });
    await expect.poll(() => versionCondition(client, 'Upgradeable')).toMatchObject({ reason: 'AdminAckRequired' });
    expect((await cluster.run(...UPGRADE)).exitCode).toBe(10);
    const store = new PlatformStore(join(cluster.dir, 'state', 'platform'));
    await store.releaseOrders.set(`${NEW}-${REVISION}`, { release: findRelease(NEW), id: 'test' });
    await expect.poll(() => store.releaseDeliveries.get(`${NEW}-${REVISION}`)).toEqual({ id: 'test' });
    appendFileSync(join(store.shelf, `${NEW}-${REVISION}`, 'bin', 'kube-scheduler'), 'rot');

    await patchVersion({ desiredUpdate: { version: NEW } });
    await expect.poll(async () => (await acceptance()).message).toMatch(/AdminAckRequired.*ack-1\.33-removals/);
    const acks = { namespace: 'openshift-config', name: 'admin-acks' };
    await client.create(api.ConfigMaps, { metadata: acks, data: { 'ack-1.33-removals': 'true' } });
    await expect.poll(acceptance).toMatchObject({ status: 'False', reason: 'LoadPayload' });
    expect((await acceptance()).message).toMatch(/bin\/kube-scheduler does not have the checksum/);
    await withdraw();
    await isUntouched();
  });

  test.each([
    [{ version: '1.36.0', force: true }, /MultipleMinorVersionsUpdate/],
    [{ version: '1.32.3', force: true }, /LowDesiredVersion/],
    [{ image: 'quay.example/openshift-release@sha256:0' }, /is no release of Slipway's/],
    [{ version: NEW, image: `slipway/release:${OLD}-${REVISION}` }, /is version 1\.33\.4, not 1\.34\.3/],
    [{ version: '1.34.9', force: true }, /there is no release "1\.34\.9"/],
  ])('the request %j is refused by name', async (desiredUpdate, message) => {
    await patchVersion({ desiredUpdate });
    await expect.poll(acceptance).toMatchObject({ status: 'False', message: expect.stringMatching(message) });
    await withdraw();
  });

  test('a graph from a URL gives conditional updates', async () => {
    const risk = {
      name: 'Leak',
      url: 'https://example.test/leak',
      message: 'It leaks.',
      matchingRules: [{ type: 'Always' }],
    };
    const graph = {
      nodes: [OLD, NEW].map((version) => ({
        version,
        payload: `slipway/release:${version}-${REVISION}`,
        metadata: {},
      })),
      edges: [[0, 1]],
      conditionalEdges: [{ edges: [{ from: OLD, to: NEW }], risks: [risk] }],
    };
    const server = createServer((_, response) => response.end(JSON.stringify(graph)));
    onTestFinished(() => server.close().closeAllConnections());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    await patchVersion({ upstream: `http://127.0.0.1:${server.address().port}/graph` });
    await expect
      .poll(async () => (await client.get(api.ClusterVersions, VERSION)).status)
      .toMatchObject({
        availableUpdates: null,
        conditionalUpdates: [{ release: { version: NEW }, conditions: [{ status: 'False', reason: 'Leak' }] }],
      });
    await patchVersion({ upstream: null });
  });

  test('a MachineConfig waits for its paused pool, rolls, and is undone when it is deleted', async () => {
    const [worker] = await listNodes(client, 'worker');
    const rolled = (present) =>
      expect
        .poll(async () => [
          (await poolCondition(client, 'worker', 'Updated')).status,
          existsSync(onDisk(worker, 'etc/motd')),
        ])
        .toEqual(['True', present]);
    await patchPool('worker', { paused: true, maxUnavailable: '100%' });
    await client.apply(api.MachineConfigs, machineConfig('50-motd', 'worker', { files: { '/etc/motd': 'héllo\n' } }));
    await expect
      .poll(async () => (await poolCondition(client, 'worker', 'Updating')).message)
      .toMatch(/Pool is paused/);
    expect((await cluster.run(...UPGRADE)).report.causes).toMatchObject([{ code: 'PoolPaused' }]);

    await patchPool('worker', { paused: false });
    await rolled(true);
    expect(readFileSync(onDisk(worker, 'etc/motd'), 'utf8')).toBe('héllo\n');
    expect(statSync(onDisk(worker, 'etc/motd')).mode & 0o777).toBe(0o644);
    expect(existsSync(onDisk((await listNodes(client, 'master'))[0], 'etc/motd'))).toBe(false);
    await client.delete(api.MachineConfigs, { name: '50-motd' });
    await rolled(false);
    await patchPool('worker', { maxUnavailable: null });
  });

  test('what no host can honour, or what fails on the first node, stops the pool', async () => {
    const degraded = () => poolCondition(client, 'worker', 'Degraded');
    await client.apply(api.MachineConfigs, machineConfig('60-bad', 'worker', { kernelArguments: ['nosmt'] }));
    await expect.poll(async () => (await degraded()).message).toMatch(/60-bad: spec\.kernelArguments is not supported/);

    await client.apply(
      api.MachineConfigs,
      machineConfig('60-bad', 'worker', { files: { '/a': 'file', '/a/b': 'inside it' } }),
    );
    await expect.poll(async () => (await degraded()).message).toMatch(/is reporting/);
    await expect.poll(async () => (await listNodes(client)).filter(({ spec }) => spec.unschedulable)).toEqual([]);
    const workers = await listNodes(client, 'worker');
    expect(workers.map((node) => annotation(node, 'state')).sort()).toEqual(['Degraded', 'Done', 'Done']);
    expect(workers.filter((node) => existsSync(onDisk(node, 'a')))).toEqual([]);

    await client.delete(api.MachineConfigs, { name: '60-bad' });
    await expect.poll(() => poolCondition(client, 'worker', 'Updated')).toMatchObject({ status: 'True' });
    expect(await degraded()).toMatchObject({ status: 'False' });
  });

  test('the update outlives its command, its operator and a host at every stage, and stalls only on a budget', async () => {
    const [parked, busy] = await listNodes(client, 'worker');
    await cordon(parked, true);
    const metadata = { namespace: 'default', name: 'precious', labels: { app: 'precious' } };
    const etcd = pidOf(cluster, 'etcd');
    const saboteur = new Saboteur(cluster, client, () => pidOf(cluster, 'operator'));

    expect(await saboteur.killBeforeRequest()).toEqual([]);
    for (const stage of [Stage.verification, Stage.backup, Stage.apiServer, Stage.controllerManager])
      await saboteur.strikeAt(stage);
    // Kubernetes' version skew: the API server has moved, and no kubelet has yet.
    expect([await serverVersion(client), ...(await kubeletVersions(client))]).toEqual([NEW, ...Array(6).fill(OLD)]);
    const spec = { nodeName: busy.metadata.name, containers: [{ name: 'app', image: 'app' }] };
    await client.create(api.Pods, { metadata, spec });
    await client.create(api.DisruptionBudgets, {
      metadata,
      spec: { minAvailable: 1, selector: { matchLabels: metadata.labels } },
    });
    for (const stage of [Stage.drain, Stage.kubelet]) await saboteur.strikeAt(stage);

    const reasons = async () => (await listNodes(client, 'worker')).map((node) => annotation(node, 'reason')).join();
    await expect.poll(reasons).toMatch(/precious needs 1 healthy pods and has 1/);
    const stalled = await cluster.run('upgrade', '--to', NEW, '--timeout', '3s');
    expect(stalled.exitCode).toBe(10);
    expect(stalled.report.causes[0]).toMatchObject({
      code: 'DrainBlocked',
      message: expect.stringContaining('default/precious'),
    });
    expect(stalled.report.causes[0].objects).toContainEqual({
      kind: 'PodDisruptionBudget',
      namespace: 'default',
      name: 'precious',
    });
    expect((await history())[0].state).toBe('Partial');

    await client.delete(api.DisruptionBudgets, metadata);
    await saboteur.killCommand();
    const { exitCode, all } = await saboteur.outcome();
    expect(exitCode, all).toBe(0);
    expect(await kubeletVersions(client)).toEqual(Array(6).fill(NEW));
    expect((await history()).map(({ version, state }) => `${version} ${state}`)).toEqual([
      `${NEW} Completed`,
      `${OLD} Completed`,
    ]);
    expect(readlinkSync(`/proc/${pidOf(cluster, 'kube-scheduler')}/exe`)).toContain(`${NEW}-${REVISION}`);
    expect(pidOf(cluster, 'etcd')).toBe(etcd);
    expect(readFileSync(join(cluster.dir, '.openshift_install.log'), 'utf8')).toMatch(/Wrote and verified .*backup-/);
    expect(readFileSync(join(cluster.dir, 'state/logs/platform.log'), 'utf8')).toContain('wrote the backup');
    const cordoned = (await listNodes(client)).filter(({ spec }) => spec.unschedulable);
    expect(cordoned.map((node) => node.metadata.name)).toEqual([parked.metadata.name]);
    expect(await client.get(api.Pods, metadata)).toBeUndefined();
  });

  test('a new revision alone restarts only the operators', async () => {
    const others = async () => [
      ['etcd', 'kube-apiserver', 'kube-scheduler'].map((name) => pidOf(cluster, name)),
      (await client.list(api.Pods)).items.map(({ metadata }) => metadata.uid),
    ];
    const before = await others();
    const { exitCode, all } = await (await laterSlipway(REVISION + 1, cluster)).upgrade();
    expect(exitCode, all).toBe(0);
    expect(await others()).toEqual(before);
    expect(readFileSync(`/proc/${pidOf(cluster, 'operator')}/cmdline`, 'utf8')).toContain(
      `${NEW}-${REVISION + 1}/app/slipway.js`,
    );
    expect((await history())[0]).toMatchObject({ image: `slipway/release:${NEW}-${REVISION + 1}`, state: 'Completed' });
  });

  test('stop, a second create and a new machine all keep the release, and there is no way back', async () => {
    await cluster.run('stop');
    cluster.configure(localConfig({ masters: 3, workers: 4 }));
    await cluster.create('--release', NEW);
    expect([await serverVersion(client), ...(await kubeletVersions(client))]).toEqual(Array(8).fill(NEW));
    expect((await cluster.run(...UPGRADE)).exitCode).toBe(0);
    const back = await cluster.run('upgrade', '--to', OLD, '--force');
    expect([back.exitCode, back.report.causes[0].code]).toEqual([10, 'ReleaseRefused']);
    expect((await client.get(api.ClusterVersions, VERSION)).spec.desiredUpdate).toBeUndefined();
  });
});

test('an API server that does not run is replaced by the old one, and the cause is named', async () => {
  const cluster = testCluster(localConfig({ masters: 1, workers: 1 }));
  await cluster.create('--release', OLD);
  const { exitCode, report } = await cluster.run(
    ...UPGRADE,
    '--bin-dir',
    await programsWith('kube-apiserver', cluster.root),
  );
  expect(exitCode).toBe(10);
  expect(report.causes[0].message).toMatch(/went back to kube-apiserver 1\.33\.4.*planted fault/);
  expect(await serverVersion(await cluster.client())).toBe(OLD);
});
