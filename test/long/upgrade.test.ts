import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MachineConfigs, MachineSets, Pods } from '../../src/api/resources.ts';
import { REVISION } from '../../src/release/releases.ts';
import { ENTRY, slipway } from '../support/cli.ts';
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
  UPGRADE,
  versionCondition,
} from '../support/upgrade.ts';
import { pod, RealCluster, realConfig } from '../real/real-cluster.ts';

const MASTERS = 3;
const PATIENT = { timeout: 150_000 };

function programOn(cluster, host, word) {
  return cluster.hostProcesses(host).find(({ args }) => args[0] !== 'sh' && args.some((arg) => arg.endsWith(word)));
}

async function names(client, role) {
  return (await listNodes(client, role)).map(({ metadata }) => metadata.name);
}

describe('a cluster that serves throughout', () => {
  const cluster = new RealCluster(realConfig({ masters: MASTERS, workers: 2 }));
  let client;

  /** Two replicas behind a Service, with a budget, and on each worker a pod that asks it over and over. */
  async function deployWorkload() {
    await cluster.run('image', 'import', await cluster.busybox());
    const workload = (kind, { metadata, spec }, more) => ({
      apiVersion: 'apps/v1',
      kind,
      metadata,
      spec: { selector: { matchLabels: metadata.labels }, template: { metadata, spec }, ...more },
    });
    const web = pod('web', undefined, 'exec httpd -f -p 8080 -h /etc', { terminationGracePeriodSeconds: 3 });
    web.spec.containers[0].readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 5 };
    const { metadata } = web;
    await cluster.apply(
      workload('Deployment', web, { replicas: 2 }),
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: metadata.labels, ports: [{ port: 8080 }] } },
      {
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata,
        spec: { minAvailable: 1, selector: { matchLabels: metadata.labels } },
      },
    );
    await cluster.oc(['rollout', 'status', 'deployment/web']);
    const ask = `timeout 5 wget -qO /dev/null http://${(await cluster.get('service', 'web')).spec.clusterIP}:8080/hostname`;
    const script = `until ${ask} 2>&-; do sleep 1; done; while :; do ${ask} && echo ok || echo failed; sleep 0.1; done`;
    await cluster.apply(workload('DaemonSet', pod('prober', undefined, script)));
    await cluster.oc(['rollout', 'status', 'daemonset/prober']);
  }

  beforeAll(async () => {
    await cluster.create('--release', OLD, '--timeout', '200s');
    client = await cluster.client();
    await deployWorkload();
  });
  afterAll(() => cluster.dispose());

  test('is updated with no alarm, no failed request and no gap in its API', async () => {
    const command = [process.execPath, ENTRY, ...UPGRADE, '--dir', cluster.dir];
    const result = await slipway(['monitor', '--dir', cluster.dir, '--', ...command]);
    expect(result.exitCode, result.all).toBe(0);

    expect(await kubeletVersions(client)).toEqual(Array(MASTERS + 2).fill(NEW));
    for (const master of await names(client, 'master')) {
      for (const program of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kube-proxy'])
        expect(programOn(cluster, master, program).args[0]).toBe(
          `/opt/slipway/releases/${NEW}-${REVISION}/bin/${program}`,
        );
    }
    const answers = (await cluster.oc(['logs', '--selector=app=prober', '--tail=-1'])).split('\n');
    expect(answers.length).toBeGreaterThan(100);
    expect(answers.filter((line) => line !== 'ok')).toEqual([]);
  });

  test('takes a new revision of Slipway without restarting etcd or any pod', async () => {
    const hosts = await names(client);
    const steady = async () => [
      hosts.flatMap((host) => ['etcd', 'kube-apiserver', 'kubelet'].map((name) => programOn(cluster, host, name)?.pid)),
      (await client.list(Pods)).items.map(({ status }) => status.containerStatuses?.[0].containerID),
    ];
    const before = await steady();
    const result = await (await laterSlipway(REVISION + 1, cluster)).upgrade();
    expect(result.exitCode, result.all).toBe(0);
    expect(await steady()).toEqual(before);
    for (const { metadata } of await listNodes(client))
      expect(metadata.annotations['release.slipway.io/current-slipway']).toBe(String(REVISION + 1));
    expect(programOn(cluster, hosts[0], 'operator').args).toContain(
      `/opt/slipway/releases/${NEW}-${REVISION + 1}/app/slipway.js`,
    );
  });

  test('boots a new machine on the release, with the files of its pool', async () => {
    await client.apply(MachineConfigs, machineConfig('50-motd', 'worker', { files: { '/etc/motd': 'hello\n' } }));
    const [set] = (await client.list(MachineSets)).items;
    await client.patch(MachineSets, set.metadata, { spec: { replicas: 3 } });
    const state = async () =>
      (await listNodes(client, 'worker')).map(({ metadata, status }) => [
        status.nodeInfo.kubeletVersion,
        metadata.annotations['release.slipway.io/current-slipway'],
        existsSync(cluster.onDisk(metadata.name, '/etc/motd')),
      ]);
    await expect.poll(state, PATIENT).toEqual(Array(3).fill([`v${NEW}`, String(REVISION + 1), true]));
    await expect.poll(() => poolCondition(client, 'worker', 'Updated'), PATIENT).toMatchObject({ status: 'True' });
  });

  test('refuses a unit on a host without systemd, before any drain', async () => {
    const units = [{ name: 'hello.service', enabled: true, contents: '[Service]\nExecStart=/bin/true\n' }];
    await client.apply(MachineConfigs, machineConfig('60-unit', 'worker', { units }));
    await expect
      .poll(async () => (await poolCondition(client, 'worker', 'Degraded')).message)
      .toMatch(/does not run systemd.*hello\.service/);
    expect((await listNodes(client)).filter(({ spec }) => spec.unschedulable)).toEqual([]);
    await client.delete(MachineConfigs, { name: '60-unit' });
    await expect.poll(() => poolCondition(client, 'worker', 'Updated')).toMatchObject({ status: 'True' });
  });
});

describe('a cluster to which everything happens', () => {
  const cluster = new RealCluster(realConfig({ workers: 2 }));
  let client, master;

  beforeAll(async () => {
    await cluster.create('--release', OLD, '--timeout', '200s');
    client = await cluster.client();
    [master] = await names(client, 'master');
  });
  afterAll(() => cluster.dispose());

  test('loses its master and its operators at each stage, then meets a kubelet that does not run', async () => {
    const upgrade = cluster.run(...UPGRADE, '--bin-dir', await programsWith('kubelet', cluster.root));
    for (const stage of ['kube-apiserver', 'kube-controller-manager']) {
      const message = async () => (await versionCondition(client, 'Progressing')).message;
      await expect.poll(message, { ...PATIENT, interval: 20 }).toContain(`waiting on ${stage}`);
      process.kill(programOn(cluster, master, 'operator').pid, 'SIGKILL');
      await cluster.run('fault', 'reboot', master);
    }
    const { exitCode, report, all } = await upgrade;
    expect(exitCode, all).toBe(10);
    expect(report.causes[0].message).toMatch(/went back to kubelet 1\.33\.4.*planted fault/);

    await expect.poll(async () => (await listNodes(client)).filter(({ spec }) => spec.unschedulable)).toEqual([]);
    expect(await kubeletVersions(client)).toEqual([OLD, OLD, OLD]);
    const states = (await listNodes(client, 'worker')).map((node) => annotation(node, 'state'));
    expect(states.sort()).toEqual(['Degraded', 'Done']);
  });

  test('completes with a sound release, though a worker loses power while it takes it', async () => {
    const upgrade = cluster.run(...UPGRADE);
    const restarting = async () =>
      (await listNodes(client, 'worker')).find((node) => annotation(node, 'state') === 'Rebooting')?.metadata.name;
    let victim;
    await expect.poll(async () => (victim = await restarting()), { ...PATIENT, interval: 20 }).toBeDefined();
    await cluster.run('fault', 'reboot', victim);
    const { exitCode, all } = await upgrade;
    expect(exitCode, all).toBe(0);
    expect(await kubeletVersions(client)).toEqual([NEW, NEW, NEW]);
  });

  test('leaves behind a revision whose agent does not stay up', async () => {
    const { dist, upgrade } = await laterSlipway(REVISION + 1, cluster);
    const entry = join(dist, 'slipway.js');
    const fault = 'if (process.argv.includes("agent")) process.exit(1);';
    writeFileSync(entry, readFileSync(entry, 'utf8').replace(/^(#!.*\n)?/, `$1${fault}`));
    const { exitCode, all } = await upgrade();
    expect(exitCode, all).toBe(10);
    expect(all).toContain(`went back to revision ${REVISION}: its agent does not stay up`);
    const asked = (await listNodes(client)).filter(
      ({ metadata }) => 'release.slipway.io/desired-slipway' in metadata.annotations,
    );
    expect(asked.map(({ metadata }) => metadata.name)).toEqual([master]);
  });
});
