import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { load } from 'js-yaml';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Annotation, Label, MACHINE_NAMESPACE, Signer } from '../../src/api/names.ts';
import * as api from '../../src/api/resources.ts';
import { Client } from '../../src/kube/client.ts';
import { bearer } from '../../src/kube/connection.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { createRequest } from '../../src/pki/write-request.ts';
import { localConfig, TestCluster, testCluster } from '../support/cluster.ts';
import { blamed, conditionOf, machines, readyNodes } from '../support/machines.ts';
import { serverUsage, writesBetween } from '../support/server-usage.ts';

describe('the default cluster', () => {
  const cluster = new TestCluster();
  let created;
  let client;
  beforeAll(async () => {
    created = await cluster.create();
    client = await cluster.client();
  });
  afterAll(() => cluster.dispose());

  const state = (...path) => JSON.parse(readFileSync(join(cluster.dir, 'state', ...path), 'utf8'));
  async function asNode(name) {
    const { server, ca } = await loadKubeconfig([cluster.kubeconfig]);
    const node = new Client({ server, ca, ...state('disks', name, 'kubelet-client.json') });
    cluster.clients.push(node);
    return node;
  }

  test('is whole when the command returns', async () => {
    expect(created.report).toMatchObject({
      verdict: 'healthy',
      causes: [],
      summary: expect.stringContaining('simulated'),
    });
    const all = await machines(client);
    expect(all.map(({ status }) => status.phase)).toEqual(Array(6).fill('Running'));
    expect(all.map(({ status }) => status.nodeRef.name).sort()).toEqual(await readyNodes(client));
    for (const operator of (await client.list(api.ClusterOperators)).items) {
      expect(['Available', 'Progressing', 'Degraded'].map((type) => conditionOf(operator, type).status)).toEqual([
        'True',
        'False',
        'False',
      ]);
    }
  });

  test("logs in upstream's format, with the stage times and without a secret", () => {
    const log = readFileSync(join(cluster.dir, '.openshift_install.log'), 'utf8');
    for (const line of log.trim().split('\n'))
      expect(line).toMatch(/^time="[\dT:-]+Z" level=(debug|info|warning) msg=".*"$/);
    expect(log).toMatch(
      /msg="Install complete!"[^]*Time elapsed per stage:[^]*Bootstrap Complete: \d+s[^]*Time elapsed: \d/,
    );

    const logs = join(cluster.dir, 'state', 'logs');
    const everything = [
      log,
      created.all,
      ...readdirSync(logs).map((file) => readFileSync(join(logs, file), 'utf8')),
    ].join('\n');
    const tokens = readdirSync(join(cluster.dir, 'state/platform/instances')).map(
      (file) => state('platform/instances', file).userData.token.split('.')[1],
    );
    const key = load(readFileSync(cluster.kubeconfig, 'utf8')).users[0].user['client-key-data'];
    for (const secret of [...tokens, key, 'PRIVATE KEY']) expect(everything).not.toContain(secret);
  });

  test('keeps credentials private, and listens on loopback alone', async () => {
    for (const path of [
      cluster.kubeconfig,
      join(cluster.dir, 'state'),
      join(cluster.dir, 'state/control-plane/pki/ca.key'),
    ]) {
      expect(statSync(path).mode & 0o077).toBe(0);
    }
    const sockets = (await execa('ss', ['-ltnpH'])).stdout.split('\n');
    const ours = sockets.filter((line) => cluster.processes().some(({ pid }) => line.includes(`pid=${pid},`)));
    expect(ours.map((line) => line.split(/\s+/)[3].replace(/:\d+$/, ''))).toEqual(Array(3).fill('127.0.0.1'));
  });

  test('a join token ends once its machine has joined', async () => {
    await expect
      .poll(async () => (await client.list(api.Secrets, { fieldSelector: 'type=bootstrap.kubernetes.io/token' })).items)
      .toEqual([]);
    const [worker] = await machines(client, 'worker');
    const { server, ca, token } = state('platform/instances', `${worker.metadata.name}.json`).userData;
    const joiner = new Client({ server, ca, headers: bearer(() => token) });
    cluster.clients.push(joiner);
    await expect.poll(() => joiner.list(api.Csrs).catch(({ status }) => status)).toBe(401);
  });

  test('writes nothing but Leases once it has settled, even when its controllers are woken', async () => {
    async function writesOver(ms, work) {
      const before = await serverUsage(client);
      await work?.();
      await sleep(ms);
      return Object.fromEntries(writesBetween(before, await serverUsage(client)));
    }
    await expect.poll(() => writesOver(1500)).toEqual({});
    const touchAll = async () => {
      for (const kind of [api.Nodes, api.Machines, api.MachineSets, api.MachineConfigPools]) {
        for (const { metadata } of (await client.list(kind)).items)
          await client.patch(kind, metadata, { metadata: { annotations: { 'example.test/touched': 'yes' } } });
      }
    };
    expect(await writesOver(1000, touchAll)).toEqual({
      'PATCH nodes 200': 6,
      'PATCH machines 200': 6,
      'PATCH machinesets 200': 1,
      'PATCH machineconfigpools 200': 2,
    });
  });

  test("a node cannot change another's Node or read Secrets", async () => {
    const [one, other] = (await machines(client, 'worker')).map(({ metadata }) => metadata.name);
    const node = await asNode(one);
    await expect(node.patch(api.Nodes, { name: other }, { metadata: { labels: { a: 'b' } } })).rejects.toMatchObject({
      status: 403,
    });
    await expect(node.list(api.Secrets)).rejects.toMatchObject({ status: 403 });
  });

  test("a CSR for a name or address that is not the instance's stays Pending, and the report says why", async () => {
    const [own, other] = await machines(client, 'worker');
    const { name } = own.metadata;
    const node = await asNode(name);
    // What a Node says of itself must count for nothing.
    await node.patch(
      api.Nodes,
      { name },
      { status: { addresses: [{ type: 'InternalIP', address: '172.30.0.1' }] } },
      'status',
    );
    const ask = async (hosts) => {
      const { request } = createRequest({ name: `system:node:${name}`, groups: ['system:nodes'], hosts });
      const spec = {
        signerName: Signer.kubeletServing,
        usages: ['digital signature', 'server auth'],
        request: btoa(request),
      };
      return (
        await node.create(api.Csrs, {
          metadata: { name: `ask-${createHash('md5').update(hosts.join()).digest('hex')}` },
          spec,
        })
      ).metadata;
    };
    const fair = await ask([name, own.status.addresses[0].address]);
    await expect.poll(async () => (await client.get(api.Csrs, fair)).status.certificate).toBeDefined();

    for (const foreign of [
      other.metadata.name,
      other.status.addresses[0].address,
      '127.0.0.1',
      '172.30.0.1',
      'kubernetes.default.svc',
    ]) {
      const asked = await ask([name, foreign]);
      await expect
        .poll(async () => (await client.get(api.Csrs, asked)).metadata.annotations?.[Annotation.refused])
        .toContain(foreign);
      expect((await client.get(api.Csrs, asked)).status).toEqual({});
      const { report } = await cluster.run('wait-for', 'install-complete');
      expect(JSON.stringify(report.notes)).toContain(asked.name);
      await client.delete(api.Csrs, asked);
    }
  });

  test('changes to the release are undone, unless they are declared unmanaged', async () => {
    const binding = { name: 'slipway:node-join' };
    const { metadata } = await client.get(api.ClusterRoleBindings, binding);
    await client.delete(api.ClusterRoleBindings, binding);
    await expect
      .poll(
        async () =>
          ![undefined, metadata.uid].includes((await client.get(api.ClusterRoleBindings, binding))?.metadata.uid),
      )
      .toBe(true);

    const version = { name: 'version' };
    const upgradeable = async () => conditionOf(await client.get(api.ClusterVersions, version), 'Upgradeable')?.reason;
    const overrides = [
      { group: 'rbac.authorization.k8s.io', kind: 'ClusterRoleBinding', namespace: '', ...binding, unmanaged: true },
    ];
    await client.patch(api.ClusterVersions, version, { spec: { overrides } });
    await expect.poll(upgradeable).toBe('ClusterVersionOverridesSet');
    await client.delete(api.ClusterRoleBindings, binding);
    await cluster.run('wait-for', 'install-complete');
    expect(await client.get(api.ClusterRoleBindings, binding)).toBeUndefined();
    await client.patch(api.ClusterVersions, version, { spec: { overrides: null } });
    await expect.poll(() => client.get(api.ClusterRoleBindings, binding)).toBeDefined();
  });

  test('an operator that never reports is named', async () => {
    await client.apply(api.ClusterOperators, { metadata: { name: 'silent' }, spec: {} });
    const { exitCode, report, stderr } = await cluster.run('wait-for', 'install-complete', '--timeout', '4s');
    await client.delete(api.ClusterOperators, { name: 'silent' });
    expect([exitCode, blamed(report)]).toEqual([7, ['silent']]);
    expect(stderr).toMatch(/Waiting: .*silent/);
  });

  test('a Machine that cannot be made ends the wait at once', async () => {
    const metadata = { namespace: MACHINE_NAMESPACE, name: 'odd', labels: { [Label.cluster]: 'test' } };
    await client.apply(api.Machines, {
      metadata,
      spec: { providerSpec: { value: { kind: 'LocalProviderSpec', flavour: 'big' } } },
    });
    const { exitCode, report } = await cluster.run('wait-for', 'install-complete', '--timeout', '1h');
    await client.delete(api.Machines, metadata);
    await expect.poll(() => client.get(api.Machines, metadata)).toBeUndefined();
    expect([exitCode, blamed(report)]).toEqual([9, ['odd']]);
    expect(report.causes[0].message).toContain('flavour');
  });

  test('a machine that is powered off is missed at once, and comes back', async () => {
    const [{ metadata }] = await machines(client, 'worker');
    expect((await cluster.run('fault', 'power-off', metadata.name)).exitCode).toBe(0);
    const off = await cluster.run('wait-for', 'install-complete', '--timeout', '3s');
    expect([off.exitCode, blamed(off.report)]).toEqual([9, [metadata.name]]);

    const bootID = async () => (await client.get(api.Nodes, metadata)).status.nodeInfo.bootID;
    for (const action of ['power-on', 'reboot']) {
      const before = await bootID();
      expect((await cluster.run('fault', action, metadata.name)).exitCode).toBe(0);
      await expect.poll(bootID).not.toBe(before);
      expect((await cluster.run('wait-for', 'install-complete')).exitCode).toBe(0);
    }
  });

  test('a compact cluster installs beside it, with no operator Unknown', async () => {
    const compact = testCluster(localConfig({ workers: 0 }));
    await compact.create('--release', '1.33.4');
    const second = await compact.client();
    const { items } = await second.list(api.Nodes);
    expect(items.map(({ metadata, spec }) => [Label.worker in metadata.labels, spec.taints])).toEqual(
      Array(3).fill([true, undefined]),
    );
    expect(JSON.stringify((await second.list(api.ClusterOperators)).items)).not.toContain('Unknown');
    expect(conditionOf(await second.get(api.ClusterOperators, { name: 'storage' }), 'Available').message).toContain(
      'simulated',
    );
    expect((await second.request('GET', '/version')).gitVersion).toBe('v1.33.4');
    expect((await cluster.run('wait-for', 'install-complete')).exitCode).toBe(0);
  });
});

test('a worker that never joins is exit 9, naming it and its step; replacing it completes the install', async () => {
  const cluster = testCluster(
    localConfig({ workers: 4, local: { faults: [{ kind: 'never-joins', pool: 'worker', count: 1 }] } }),
  );
  const { exitCode, report } = await cluster.run('create', 'cluster', '--timeout', '30s');
  const client = await cluster.client();
  const stuck = (await machines(client))
    .filter(({ status }) => status.phase === 'Provisioned')
    .map(({ metadata }) => metadata);
  expect([exitCode, report.verdict, stuck.length]).toEqual([9, 'needs-action', 1]);
  expect(report.summary).toContain('3 of 4 workers');
  expect(blamed(report)).toEqual([stuck[0].name]);
  expect(report.causes[0].message).toMatch(/Provisioned.*never asked for a certificate/);

  await client.delete(api.Machines, stuck[0]);
  expect((await cluster.create()).report.summary).toContain('4 workers are Ready');
});

test('Machines that show only an address on another network still link to their own Nodes', async () => {
  const faults = ['master', 'worker'].map((pool) => ({ kind: 'wrong-address', pool }));
  const cluster = testCluster(localConfig({ masters: 1, worker: { additionalNetworks: 1 }, local: { faults } }));
  await cluster.create();
  for (const { metadata, spec, status } of await machines(await cluster.client())) {
    expect(spec.providerID).toBeUndefined();
    expect(status.addresses.filter(({ type }) => type === 'InternalIP')).toEqual([
      { type: 'InternalIP', address: expect.stringMatching(/^198\.18\./) },
    ]);
    expect(status).toMatchObject({ phase: 'Running', nodeRef: { name: metadata.name } });
  }
});
