import { readlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { OPERATOR_LEASE } from '../../src/api/names.ts';
import { ClusterVersions, ConfigMaps, Leases } from '../../src/api/resources.ts';
import { listBackups } from '../../src/node/control-plane/backup/archive.ts';
import { REVISION } from '../../src/release/releases.ts';
import { realConfig } from '../real/real-cluster.ts';
import { kubeletVersions, listNodes, NEW, OLD, programsWithOtherEtcd, VERSION } from '../support/upgrade.ts';
import { Saboteur, Stage } from '../support/upgrade-kills.ts';
import { HaCluster } from './ha-cluster.ts';

const KEPT = { metadata: { namespace: 'default', name: 'kept' }, data: { written: 'before the update' } };

test('three masters take a release with another etcd, though one loses power at every stage', async () => {
  const cluster = new HaCluster(realConfig({ masters: 3, workers: 1 }));
  onTestFinished(() => cluster.dispose());
  await cluster.create('--release', OLD, '--timeout', '200s');
  const client = await cluster.client();
  await client.create(ConfigMaps, KEPT);
  const masters = await cluster.masters();

  async function leader() {
    const { spec } = await client.get(Leases, OPERATOR_LEASE);
    const host = masters.find(({ name }) => spec.holderIdentity?.includes(name));
    return host && cluster.hostProcesses(host.name).find(({ args }) => args.includes('operator'))?.pid;
  }
  const saboteur = new Saboteur(cluster, client, leader, ['--bin-dir', await programsWithOtherEtcd(cluster.root)]);
  for (const stage of Object.values(Stage)) await saboteur.strikeAt(stage, 'master');
  const { exitCode, all } = await saboteur.outcome();
  expect(exitCode, all).toBe(0);

  expect(await kubeletVersions(client)).toEqual(Array(4).fill(NEW));
  expect((await client.get(ClusterVersions, VERSION)).status.history).toMatchObject([
    { version: NEW, state: 'Completed' },
    { version: OLD },
  ]);
  expect((await listNodes(client)).filter(({ spec }) => spec.unschedulable)).toEqual([]);
  expect(await client.get(ConfigMaps, KEPT.metadata)).toMatchObject(KEPT);
  expect(await cluster.voters(masters[0])).toHaveLength(3);
  expect((await listBackups(cluster.directory.platform.backups)).length).toBeGreaterThanOrEqual(masters.length);
  for (const { name } of masters) {
    for (const program of ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'])
      expect(readlinkSync(`/proc/${cluster.pidOf(name, program)}/exe`)).toContain(`${NEW}-${REVISION}/bin/${program}`);
  }
}, 600_000);
