import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Label, MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { ClusterVersions, MachineSets, Machines, Nodes } from '../../src/api/resources.ts';
import { startApiServer } from '../support/api-server.ts';
import { slipway } from '../support/cli.ts';
import { conditionOf, machines } from '../support/machines.ts';

let server;
let client;
let operator;
beforeAll(async () => {
  server = await startApiServer();
  client = server.client;
  operator = slipway(['operator', '--only', 'machine-api', '--kubeconfig', server.kubeconfig]);
  await vi.waitFor(() => Promise.all([client.list(MachineSets), client.list(Machines)]), { timeout: 60_000 });
});
afterAll(async () => {
  operator.kill();
  await operator;
  await server.stop();
});

const spec = { providerSpec: { value: { kind: 'LocalProviderSpec', fault: 'never-joins' } } };
const labelsOf = (set) => ({ [Label.cluster]: 'test', set });
const members = async (set) => (await machines(client)).filter(({ metadata }) => metadata.labels.set === set);
const phases = async (set) => (await members(set)).map(({ status }) => status?.phase);

function applySet(name, replicas, selector = { matchLabels: { set: name } }) {
  return client.apply(MachineSets, {
    metadata: { namespace, name },
    spec: { replicas, selector, template: { metadata: { labels: labelsOf(name) }, spec } },
  });
}

async function provisioned(name, extra = {}) {
  const metadata = { namespace, name, labels: labelsOf(name) };
  await client.apply(Machines, { metadata, spec: { ...spec, ...extra } });
  await expect.poll(() => phases(name)).toEqual(['Provisioned']);
  return client.get(Machines, metadata);
}

function addNode(name, providerID, addresses = []) {
  return client.create(Nodes, {
    metadata: { name },
    spec: { providerID },
    status: { addresses, conditions: [{ type: 'Ready', status: 'True' }] },
  });
}

test('a set adopts an orphan, makes exactly the rest, and removes marked and unlinked Machines first', async () => {
  await provisioned('pool');
  await applySet('pool', 30);
  await expect.poll(() => phases('pool')).toEqual(Array(30).fill('Provisioned'));
  const all = await members('pool');
  expect(all.map(({ metadata }) => metadata.ownerReferences[0].name)).toEqual(Array(30).fill('pool'));

  const linked = all.slice(0, 3);
  for (const machine of linked) await addNode(`node-${machine.metadata.name}`, machine.spec.providerID);
  await expect
    .poll(async () => (await client.get(MachineSets, { namespace, name: 'pool' })).status)
    .toMatchObject({ replicas: 30, readyReplicas: 3 });
  await client.patch(Machines, linked[2].metadata, {
    metadata: { annotations: { 'machine.openshift.io/delete-machine': 'yes' } },
  });
  await expect
    .poll(async () => (await client.get(Machines, linked[2].metadata)).metadata.annotations)
    .toHaveProperty(['machine.openshift.io/delete-machine']);
  await applySet('pool', 2);
  await expect
    .poll(async () => (await members('pool')).map(({ metadata }) => metadata.name))
    .toEqual(linked.slice(0, 2).map(({ metadata }) => metadata.name));
  expect((await client.list(Nodes)).items).toHaveLength(2);
});

test('a set whose selector does not match its template makes nothing, and says why', async () => {
  const { metadata } = await applySet('mismatch', 2, { matchLabels: { other: 'label' } });
  await expect
    .poll(async () => (await client.get(MachineSets, metadata)).status?.errorMessage)
    .toContain('does not match');
  expect(await members('mismatch')).toEqual([]);
});

test('differing providerIDs never link, and the Machine says so', async () => {
  const machine = await provisioned('differs');
  await addNode('differs', 'other:///1', machine.status.addresses);
  await expect
    .poll(async () => conditionOf(await client.get(Machines, machine.metadata), 'NodeLinked').reason)
    .toBe('ProviderIDMismatch');
  expect(await phases('differs')).toEqual(['Provisioned']);
});

test('lifecycle hooks hold the drain, and then the instance', async () => {
  const hooks = [{ name: 'Backup', owner: 'test' }];
  const taints = [{ key: 'dedicated', effect: 'NoSchedule' }];
  const { metadata, status } = await provisioned('hooked', {
    lifecycleHooks: { preDrain: hooks, preTerminate: hooks },
    taints,
    metadata: { labels: { tier: 'gold' } },
  });
  await addNode('by-address', undefined, [{ type: 'InternalIP', address: '192.0.2.1' }, status.addresses[0]]);
  await expect.poll(() => phases('hooked')).toEqual(['Running']);
  const node = () => client.get(Nodes, { name: 'by-address' });
  expect(await node()).toMatchObject({
    metadata: { labels: { tier: 'gold' } },
    spec: { taints: expect.arrayContaining(taints) },
  });

  const drained = async () => conditionOf(await client.get(Machines, metadata), 'Drained');
  await client.delete(Machines, metadata);
  await expect.poll(drained).toMatchObject({ status: 'False', message: expect.stringContaining('Backup') });
  expect((await node()).spec.unschedulable).toBeUndefined();
  await client.patch(Machines, metadata, { spec: { lifecycleHooks: { preDrain: null } } });
  await expect.poll(drained).toMatchObject({ status: 'True' });
  expect((await node()).spec.unschedulable).toBe(true);
  await client.patch(Machines, metadata, { spec: { lifecycleHooks: null } });
  await expect.poll(() => phases('hooked')).toEqual([]);
  expect(await node()).toBeUndefined();
});

test("the operators refuse a cluster that OpenShift's own controllers manage", async () => {
  const version = await client.apply(ClusterVersions, { metadata: { name: 'version' }, spec: { clusterID: 'x' } });
  const status = {
    desired: { version: '4.18.0', image: 'registry.example.test/release' },
    observedGeneration: 1,
    versionHash: '',
    availableUpdates: null,
  };
  await client.update(ClusterVersions, { ...version, status }, 'status');
  const { exitCode, stderr } = await slipway(['operator', '--kubeconfig', server.kubeconfig]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("OpenShift's own controllers")]);
});
