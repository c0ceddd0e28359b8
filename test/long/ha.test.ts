// One cluster of three masters and a worker, through every loss. Each test builds on those before it.
import { X509Certificate } from 'node:crypto';
import { readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MACHINE_NAMESPACE } from '../../src/api/names.ts';
import { ConfigMaps, Leases, Machines, Nodes, Secrets } from '../../src/api/resources.ts';
import { masterAgents } from '../../src/install/master-agents.ts';
import { Informer } from '../../src/kube/informer.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { HostPath } from '../../src/node/agent/layout.ts';
import { findProgram } from '../../src/node/agent/programs.ts';
import { listBackups } from '../../src/node/control-plane/backup/archive.ts';
import { issue } from '../../src/pki/certificates.ts';
import { readAuthority } from '../../src/pki/cluster-keys.ts';
import { pause } from '../../src/system/waiting.ts';
import { HaCluster, PATIENT, Writer } from './ha-cluster.ts';
import { realConfig } from '../real/real-cluster.ts';

const LONG = { timeout: 480_000 };
const VIP = '10.0.255.1';
const cluster = new HaCluster(realConfig({ masters: 3, workers: 1 }));
const ending = new AbortController();
let client, admin, worker;

const namesOf = (things) => things.map((thing) => thing.metadata?.name ?? thing.name).sort();
const machines = async () => (await client.list(Machines, { namespace: MACHINE_NAMESPACE })).items;
const nodeLease = (name) => client.get(Leases, { namespace: 'kube-node-lease', name });
const pkiOf = (host) => cluster.onDisk(host, '/var/lib/kubelet/pki');
const kubeletPemFile = (host) => join(pkiOf(host), basename(readlinkSync(cluster.onDisk(host, HostPath.clientPem))));

async function heardFrom(name) {
  const since = Date.now();
  await expect.poll(async () => Date.parse((await nodeLease(name)).spec.renewTime), PATIENT).toBeGreaterThan(since);
}

/** A node's certificate that has just expired. */
async function expiredCertificate(name) {
  const authority = await readAuthority(join(cluster.directory.controlPlane, 'pki'), 'ca');
  const pair = await issue(authority, { name: `system:node:${name}`, groups: ['system:nodes'] }, 1000);
  await pause(2000);
  return pair;
}

async function agentsAs(identity) {
  return (await masterAgents(cluster.directory, { ...admin, ...identity }, ending.signal)).client;
}

beforeAll(async () => {
  await cluster.create('--timeout', '6m');
  [client, admin] = [await cluster.client(), await loadKubeconfig([cluster.kubeconfig])];
  worker = namesOf(await machines()).find((name) => name.includes('worker'));
}, LONG.timeout);
afterAll(() => {
  ending.abort();
  return cluster.dispose();
});

describe('a new cluster', () => {
  test('has three voting members, each held by the quorum hook', async () => {
    const masters = await cluster.masters();
    expect(await cluster.voters(masters[0])).toEqual(namesOf(masters));
    const held = (await machines()).filter(
      ({ spec }) => spec.lifecycleHooks?.preDrain?.[0]?.name === 'EtcdQuorumOperator',
    );
    expect(namesOf(held)).toEqual(namesOf(masters));
    expect(JSON.stringify(await cluster.directory.platform.instances.all())).not.toContain('PRIVATE KEY');
  });

  test("gives the cluster's keys to a master's current certificate, and to no other", async () => {
    const [{ address }, { name: master }] = await cluster.masters();
    const asNode = (host) => {
      const pem = readFileSync(kubeletPemFile(host), 'utf8');
      return agentsAs({ cert: pem, key: pem });
    };
    expect((await (await asNode(master)).keys(address))['ca.crt']).toBe(admin.ca);
    await expect((await asNode(worker)).keys(address)).rejects.toThrow('is not a master');
    await expect((await asNode(worker)).status(address)).rejects.toThrow('system:masters');
    await expect((await asNode(worker)).renewal(address)).rejects.toThrow('is not an address of');
    await expect((await agentsAs(await expiredCertificate(master))).keys(address)).rejects.toThrow('is not current');
    await expect((await agentsAs({ cert: undefined, key: undefined })).keys(address)).rejects.toThrow(
      'needs a certificate',
    );
  });
});

describe('while a client writes without pause', () => {
  let writer;
  beforeAll(() => {
    writer = new Writer(client, 'steady');
    return () => writer.stop();
  });

  test('a restart of its API server costs under two seconds', LONG, async ({ annotate }) => {
    const master = await cluster.inUse();
    const gap = await writer.gapDuring(() => process.kill(cluster.pidOf(master.name, 'kube-apiserver'), 'SIGTERM'));
    await annotate(`writes paused for ${gap} ms`);
    await cluster.rejoined(master, client);
    expect(gap).toBeLessThan(2000);
  });

  test('each master loses power in turn, the leader first, and rejoins', LONG, async ({ annotate }) => {
    const { instances } = cluster.directory.platform;
    const leader = await cluster.leader();
    const gaps = [];
    for (const master of [leader, ...(await cluster.masters()).filter(({ name }) => name !== leader.name)]) {
      // It boots with this, for a later test.
      const instance = await instances.get(master.name);
      gaps.push(await writer.gapDuring(() => cluster.succeed('fault', 'power-off', master.name)));
      await instances.set(master.name, { ...instance, controlPlane: { ...instance.controlPlane, apiVIP: VIP } });
      await heardFrom(worker);
      await cluster.succeed('fault', 'power-on', master.name);
      await cluster.rejoined(master, client);
    }
    await annotate(`writes paused for ${gaps.join(', ')} ms`);
    expect(Math.max(...gaps)).toBeLessThan(10_000);
  });

  test(
    'its master is cut off from the other hosts, which take over the virtual address',
    LONG,
    async ({ annotate }) => {
      await expect.poll(() => cluster.readyz(worker, VIP), PATIENT).toBe('ok');
      const holder = async () =>
        (await client.get(Leases, { namespace: 'kube-system', name: 'api-vip' })).spec.holderIdentity.split('_')[0];
      const [first, inUse] = [await holder(), await cluster.inUse()];
      for (const master of (await cluster.masters()).filter(({ name }) => [first, inUse.name].includes(name))) {
        const nft = (script) => cluster.inNetworkOf(master.name, findProgram('nft'), script);
        // The gateway, which the client comes by, still gets through: the worse case, since the server takes its requests.
        const rules =
          'add table ip cut; add chain ip cut in { type filter hook input priority 0; }; add rule ip cut in iifname eth0 ip saddr != 10.0.0.1 drop; add chain ip cut out { type filter hook output priority 0; }; add rule ip cut out oifname eth0 ip daddr != 10.0.0.1 drop';
        const started = Date.now();
        const gap = await writer.gapDuring(() => nft(rules));
        await expect.poll(() => cluster.readyz(worker, VIP), { ...PATIENT, timeout: 25_000 }).toBe('ok');
        await annotate(
          `writes paused for ${gap} ms, and the virtual address answered within ${Date.now() - started} ms`,
        );
        expect(await holder()).not.toBe(master.name);
        await nft('delete table ip cut');
        await cluster.rejoined(master, client);
        expect(gap).toBeLessThan(10_000);
      }
    },
  );

  test('a deleted master is replaced, with never fewer than three voters', LONG, async ({ annotate }) => {
    const old = await cluster.leader();
    const witness = (await cluster.masters()).find(({ name }) => name !== old.name);
    const counts = new Set();
    const isGone = async () => {
      counts.add((await cluster.voters(witness)).length);
      return !namesOf(await machines()).includes(old.name);
    };
    const gap = await writer.gapDuring(async () => {
      await client.delete(Machines, { namespace: MACHINE_NAMESPACE, name: old.name });
      await expect.poll(isGone, { timeout: 400_000, interval: 250 }).toBe(true);
    });
    await annotate(`writes paused for ${gap} ms, with ${[...counts].join(' or ')} voters`);
    expect(Math.min(...counts)).toBe(3);
    expect(await cluster.voters(witness)).toEqual(namesOf(await cluster.masters()));
    for (const master of await cluster.masters()) await cluster.rejoined(master, client);
  });

  test('no acknowledged write has been lost', async ({ annotate }) => {
    await writer.stop();
    const { items } = await client.list(ConfigMaps, { namespace: 'default', labelSelector: 'written=steady' });
    const stored = new Set(namesOf(items));
    await annotate(`${writer.acknowledged.length} writes were acknowledged`);
    expect(writer.acknowledged.length).toBeGreaterThan(100);
    expect(writer.acknowledged.filter((name) => !stored.has(name))).toEqual([]);
  });
});

test('a worker whose certificate expired while it was off comes back by itself', LONG, async () => {
  await cluster.succeed('fault', 'power-off', worker);
  const { cert, key } = await expiredCertificate(worker);
  writeFileSync(kubeletPemFile(worker), cert + key);
  await cluster.succeed('fault', 'power-on', worker);
  await heardFrom(worker);
  expect(Date.parse(new X509Certificate(readFileSync(kubeletPemFile(worker))).validTo)).toBeGreaterThan(Date.now());
});

describe('when the masters are lost', () => {
  const secret = { metadata: { namespace: 'default', name: 'kept' }, data: { password: btoa('as before') } };
  const survivor = () => cluster.pidOf(worker, 'kubelet');
  let watched, before;

  test('with two of three dead, diagnose names the quorum and both hosts', LONG, async ({ annotate }) => {
    await client.create(Secrets, secret);
    before = namesOf((await client.list(ConfigMaps, { namespace: 'default' })).items);
    await cluster.succeed('backup');
    watched = new Informer(client, ConfigMaps, { namespace: 'default' });
    void watched.run(ending.signal);
    await client.create(ConfigMaps, { metadata: { namespace: 'default', name: 'too-late' } });
    await expect.poll(() => watched.get('default/too-late')).toBeDefined();

    const dead = (await cluster.masters()).slice(0, 2);
    await Promise.all(dead.map(({ name }) => cluster.succeed('fault', 'power-off', name)));
    const { exitCode, report, durationMs } = await cluster.run('diagnose');
    await annotate(`diagnose took ${Math.round(durationMs)} ms: ${report.causes[0].message}`);
    expect([exitCode, report.causes.map(({ code }) => code)]).toEqual([10, ['EtcdQuorumLost']]);
    expect(namesOf(report.causes[0].objects)).toEqual(namesOf(dead));
    expect(durationMs).toBeLessThan(30_000);
  });

  test('the last one can still be backed up', async () => {
    const { all } = await cluster.succeed('backup', '--dest', join(cluster.root, 'last.tar.gz'));
    expect(all).toContain('etcd has no quorum');
  });

  test(
    'with all destroyed, restore brings back every object on fresh hosts, and the worker rejoins',
    LONG,
    async ({ annotate }) => {
      const kubelet = survivor();
      for (const { name } of await cluster.masters()) {
        await cluster.succeed('fault', 'power-off', name);
        rmSync(cluster.onDisk(name), { recursive: true });
      }
      const [file] = await listBackups(cluster.directory.backups);
      const { durationMs } = await cluster.succeed('restore', file, '--yes', '--timeout', '6m');
      await annotate(`restore took ${Math.round(durationMs)} ms`);

      expect((await client.get(Secrets, secret.metadata)).data).toEqual(secret.data);
      expect(namesOf((await client.list(ConfigMaps, { namespace: 'default' })).items)).toEqual(before);
      await expect.poll(() => namesOf(watched.list())).toEqual(before);
      const masters = await cluster.masters();
      expect(await cluster.voters(masters[0])).toEqual(namesOf(masters));
      expect(namesOf((await client.list(Nodes)).items)).toEqual(namesOf([...masters, { name: worker }]));
      await heardFrom(worker);
      expect(survivor()).toBe(kubelet);
    },
  );
});
