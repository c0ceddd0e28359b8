// What test/cluster/healing.test.ts shows on simulated nodes, where it depends on etcd and the operators moving.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Label, MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import * as api from '../../src/api/resources.ts';
import { conditionOf, machines } from '../support/machines.ts';
import { watchAlarms } from '../support/alarms.ts';
import { HaCluster, PATIENT } from './ha-cluster.ts';
import { realConfig } from '../real/real-cluster.ts';

const LONG = { timeout: 480_000 };
const SET = { namespace, name: 'cluster' };
const cluster = new HaCluster(realConfig({ masters: 3, workers: 1 }));
const watching = new AbortController();
let client, alarms;

const whole = () => cluster.succeed('wait-for', 'install-complete', '--timeout', '3m');

beforeAll(async () => {
  await cluster.create('--timeout', '6m');
  client = await cluster.client();
  alarms = watchAlarms(client, watching.signal);
}, LONG.timeout);
afterAll(() => {
  watching.abort();
  return cluster.dispose();
});

test('rebooting each master raises no alarm', LONG, async () => {
  for (const master of await cluster.masters()) {
    const before = cluster.pidOf(master.name, 'kubelet');
    await cluster.succeed('fault', 'reboot', master.name);
    await expect.poll(() => cluster.pidOf(master.name, 'kubelet') ?? before, PATIENT).not.toBe(before);
    await cluster.rejoined(master, client);
    await whole();
  }
  expect(alarms).toEqual(new Map());
});

test('a new template replaces the masters one at a time, with never fewer than three voters', LONG, async () => {
  const spec = { providerSpec: { value: { instanceType: 'larger' } } };
  await client.patch(api.ControlPlaneMachineSets, SET, {
    spec: { template: { machines_v1beta1_machine_openshift_io: { spec } } },
  });
  const voters = new Set();
  const types = async () => {
    // A master that is just coming or going has no etcd to ask.
    const members = await Promise.any((await cluster.masters()).map((master) => cluster.voters(master)));
    voters.add(members.length);
    return (await machines(client, 'master')).map(({ metadata }) => metadata.labels[Label.instanceType]);
  };
  await expect.poll(types, { ...PATIENT, timeout: 400_000 }).toEqual(Array(3).fill('larger'));
  await whole();
  expect([voters, alarms]).toEqual([new Set([3, 4]), new Map()]);
});

test('a worker that stays down is replaced, and a master raises the alarm when its grace ends', LONG, async () => {
  await client.apply(api.MachineHealthChecks, {
    metadata: { namespace, name: 'workers' },
    spec: {
      selector: { matchLabels: { [Label.machineRole]: 'worker' } },
      unhealthyConditions: [{ type: 'Ready', status: 'Unknown', timeout: '1s' }],
    },
  });
  await client.patch(api.ControlPlaneMachineSets, SET, {
    metadata: { annotations: { 'slipway.io/grace-period': '8s' } },
  });
  const [[{ name }], [{ metadata: worker }]] = [await cluster.masters(), await machines(client, 'worker')];
  await Promise.all([name, worker.name].map((host) => cluster.succeed('fault', 'power-off', host)));

  const alarm = () => alarms.get('control-plane-machine-set');
  await expect.poll(alarm, PATIENT).toMatchObject({ status: 'False', message: expect.stringContaining(name) });
  const unready = conditionOf(await client.get(api.Nodes, { name }), 'Ready');
  expect((Date.parse(alarm().lastTransitionTime) - Date.parse(unready.lastTransitionTime)) / 1000).toBeOneOf([
    8, 9, 10, 11, 12, 13,
  ]);

  await cluster.succeed('fault', 'power-on', name);
  await expect.poll(() => client.get(api.Machines, worker), PATIENT).toBeUndefined();
  await whole();
});
