import { afterAll, beforeAll, expect, test } from 'vitest';
import { Machines } from '../../src/api/resources.ts';
import { TestCluster } from '../support/cluster.ts';
import { conditionOf, machines, readyNodes } from '../support/machines.ts';
import { ocFor } from '../support/oc.ts';

const cluster = new TestCluster();
const oc = ocFor(cluster);
const inMachineApi = (...args) => oc('-n', 'openshift-machine-api', ...args);
let client;
beforeAll(async () => {
  await cluster.create();
  client = await cluster.client();
});
afterAll(() => cluster.dispose());

test.each([
  ['nodes', 'NAME STATUS ROLES AGE VERSION', /Ready +worker +\S+ +v1.34.3/],
  ['co', 'NAME VERSION AVAILABLE PROGRESSING DEGRADED SINCE', /storage +1.34.3 +True +False +False/],
  [
    'clusterversion',
    'NAME VERSION AVAILABLE PROGRESSING SINCE STATUS',
    /version +1.34.3 +True +False +\S+ +Cluster version is 1.34.3/,
  ],
  ['machines', 'NAME PHASE TYPE REGION ZONE AGE', /master-0 +Running +simulated/],
  ['machinesets', 'NAME DESIRED CURRENT READY AVAILABLE AGE', /worker-0 +3 +3 +3 +3/],
])("get %s has upstream's columns", async (kind, header, row) => {
  const table = await inMachineApi('get', kind);
  expect(table.split('\n')[0].split(/ +/).join(' ')).toBe(header);
  expect(table).toMatch(row);
});

test('version and wait-for-stable-cluster', async () => {
  expect(await oc('version')).toMatch(/Server Version: 1.34.3\nKubernetes Version: v1.34.3/);
  expect(await oc('adm', 'wait-for-stable-cluster', '--minimum-stable-period=1s', '--timeout=1m')).toContain(
    'All clusteroperators are stable',
  );
});

test('logs of a simulated pod are refused with the reason', async () => {
  await expect(oc('logs', '-n', 'openshift-console', 'deployment/console')).rejects.toThrow('This node is simulated');
});

test('scale machineset, up and down', async () => {
  const set = await inMachineApi('get', 'machinesets', '-o', 'name');
  for (const replicas of [6, 2]) {
    await inMachineApi('scale', set, `--replicas=${replicas}`);
    expect((await cluster.run('wait-for', 'install-complete')).exitCode).toBe(0);
    await expect.poll(() => readyNodes(client)).toHaveLength(3 + replicas);
  }
});

test('delete machine drains within the budget, and the Machine is replaced', async () => {
  await oc('create', 'deployment', 'web', '--image=example.test/web');
  await oc('rollout', 'status', 'deployment/web');
  await oc('create', 'pdb', 'web', '--selector=app=web', '--min-available=1');
  const nodeOfWeb = () => oc('get', 'pods', '-l', 'app=web', '-o', 'jsonpath={.items[*].spec.nodeName}');
  const name = await nodeOfWeb();

  await inMachineApi('delete', 'machine', name, '--wait=false');
  await expect
    .poll(
      async () =>
        conditionOf(await client.get(Machines, { namespace: 'openshift-machine-api', name }), 'Drained')?.message,
    )
    .toMatch(/default\/web-.*disruption budget web/);
  expect(await nodeOfWeb()).toBe(name);

  await oc('delete', 'pdb', 'web');
  await inMachineApi('wait', '--for=delete', `machine/${name}`);
  await oc('rollout', 'status', 'deployment/web');
  expect(await nodeOfWeb()).not.toContain(name);
  await expect
    .poll(async () => (await machines(client, 'worker')).map(({ status }) => status?.phase))
    .toEqual(['Running', 'Running']);
  expect(await readyNodes(client)).not.toContain(name);
});
