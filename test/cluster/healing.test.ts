import { afterAll, beforeAll, expect, test } from 'vitest';
import { isTrue } from '../../src/api/conditions.ts';
import { Label, MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import * as api from '../../src/api/resources.ts';
import { isMasterNode } from '../../src/api/roles.ts';
import { Cache } from '../../src/kube/cache.ts';
import { watchAlarms } from '../support/alarms.ts';
import { TestCluster } from '../support/cluster.ts';
import { blamed, conditionOf, machines } from '../support/machines.ts';

const SET = { namespace, name: 'cluster' };
const cluster = new TestCluster();
const watching = new AbortController();
/** Each count of Ready masters since the install. */
const readyMasters = new Set();
let client, alarms;

beforeAll(async () => {
  await cluster.create();
  client = await cluster.client();
  alarms = watchAlarms(client, watching.signal);
  const nodes = new Cache(client, watching.signal).informer(api.Nodes);
  nodes.subscribe(() =>
    readyMasters.add(
      nodes.list().filter((node) => isMasterNode(node) && isTrue(node.status.conditions, 'Ready')).length,
    ),
  );
});
afterAll(() => {
  watching.abort();
  return cluster.dispose();
});

const names = async (role) => (await machines(client, role)).map(({ metadata }) => metadata.name);
const whole = async () =>
  expect((await cluster.run('wait-for', 'install-complete', '--timeout', '90s')).exitCode).toBe(0);
const power = (action, targets) => Promise.all(targets.map((name) => cluster.run('fault', action, name)));
const readiness = async (name) => conditionOf(await client.get(api.Nodes, { name }), 'Ready');
const alarm = () => alarms.get('control-plane-machine-set');
const secondsBetween = (earlier, later) =>
  (Date.parse(later.lastTransitionTime) - Date.parse(earlier.lastTransitionTime)) / 1000;

test('deleting a master, and changing the template, replace masters one at a time and raise no alarm', async () => {
  const [first] = await names('master');
  await client.delete(api.Machines, { namespace, name: first });
  await expect.poll(() => names('master')).not.toContain(first);
  await whole();

  const spec = { providerSpec: { value: { instanceType: 'larger' } } };
  await client.patch(api.ControlPlaneMachineSets, SET, {
    spec: { template: { machines_v1beta1_machine_openshift_io: { spec } } },
  });
  await expect
    .poll(async () => (await machines(client, 'master')).map(({ metadata }) => metadata.labels[Label.instanceType]))
    .toEqual(Array(3).fill('larger'));
  await whole();
  expect((await client.get(api.ControlPlaneMachineSets, SET)).status).toMatchObject({
    replicas: 3,
    updatedReplicas: 3,
    unavailableReplicas: 0,
  });
  expect([readyMasters, alarms]).toEqual([new Set([3, 4]), new Map()]);
});

test('rebooting each master raises no alarm', async () => {
  for (const name of await names('master')) {
    const bootID = async () => (await client.get(api.Nodes, { name })).status.nodeInfo.bootID;
    const before = await bootID();
    await power('reboot', [name]);
    await expect.poll(bootID).not.toBe(before);
    await whole();
  }
  expect([readyMasters.has(2), alarms]).toEqual([true, new Map()]);
});

test('two masters down is an alarm at once; too many workers down replaces none, and the report says why', async () => {
  // Nodes are missed up to 12 seconds apart, as their Leases fall due, and the first must not be replaced meanwhile.
  const unhealthyConditions = [{ type: 'Ready', status: 'Unknown', timeout: '16s' }];
  const check = { namespace, name: 'workers' };
  const selector = { matchLabels: { [Label.machineRole]: 'worker' } };
  await client.apply(api.MachineHealthChecks, {
    metadata: check,
    spec: { selector, unhealthyConditions, maxUnhealthy: '40%' },
  });
  const [masters, workers] = [(await names('master')).slice(1), await names('worker')];
  await power('power-off', [...masters, ...workers.slice(1)]);

  await expect.poll(alarm).toMatchObject({ status: 'False', message: expect.stringContaining('majority') });
  expect(
    Math.min(...(await Promise.all(masters.map(readiness))).map((ready) => secondsBetween(ready, alarm()))),
  ).toBeLessThanOrEqual(5);

  const downFor = async (name) => {
    const { status, lastTransitionTime } = await readiness(name);
    return status === 'Unknown' ? Date.now() - Date.parse(lastTransitionTime) : 0;
  };
  for (const name of workers.slice(1)) await expect.poll(() => downFor(name)).toBeGreaterThan(18_000);
  expect(await names('worker')).toEqual(workers);
  const { exitCode, report } = await cluster.run('diagnose');
  expect([exitCode, blamed(report)]).toEqual([10, expect.arrayContaining(['workers', ...workers.slice(1)])]);
  expect(JSON.stringify(report)).toContain('maxUnhealthy allows 1');

  await power('power-on', [...masters, workers[1]]);
  await expect.poll(() => names('worker')).not.toContain(workers[2]);
  await whole();
  expect(await names('worker')).toEqual(expect.arrayContaining(workers.slice(0, 2)));
});

test('a master that stays down raises the alarm when its grace ends', async () => {
  const [name] = await names('master');
  await client.patch(api.ControlPlaneMachineSets, SET, {
    metadata: { annotations: { 'slipway.io/grace-period': '8s' } },
  });
  alarms.clear();
  await power('power-off', [name]);
  await expect.poll(alarm).toMatchObject({ status: 'False', message: expect.stringContaining(name) });
  expect(secondsBetween(await readiness(name), alarm())).toBeOneOf([8, 9, 10, 11, 12, 13]);
});

test('deleting the set leaves the masters', async () => {
  await client.delete(api.ControlPlaneMachineSets, SET);
  await expect.poll(() => client.get(api.ControlPlaneMachineSets, SET)).toBeUndefined();
  expect(
    (await machines(client, 'master')).map(({ metadata }) => [
      metadata.ownerReferences ?? [],
      metadata.deletionTimestamp,
    ]),
  ).toEqual(Array(3).fill([[], undefined]));
});
