// Whole clusters on the test bed's OpenStack.
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import useBed from '../openstack/bed/control.ts';
import { labCluster } from '../openstack/lab-cluster.ts';
import { newProject } from '../openstack/project.ts';

const LONG = 900_000;
const SLOWLY = { timeout: 90_000, interval: 1000 };

let stopBed;
beforeAll(async () => {
  stopBed = await useBed();
});
afterAll(() => stopBed?.());

function clusterIn(project, settings) {
  const cluster = labCluster(project, settings);
  onTestFinished(() => cluster.slipway('destroy', 'cluster', '--yes'));
  return cluster;
}

test(
  "three masters come up on networks that have the machine network's name, and outlive the first",
  async () => {
    const project = await newProject();
    const networks = [await project.network('b', '10.41.0.0/24'), await project.network('a', '10.39.0.0/24')];
    const pool = { additionalNetworkIDs: networks.map(({ id }) => id) };
    const cluster = clusterIn(project, { masters: 3, workers: 1, cidr: '10.40.0.0/24', pool });
    await cluster.succeed('create', 'manifests');
    for (const { id } of networks)
      await project.call('neutron', 'PUT', `networks/${id}`, {
        network: { name: `${await cluster.infraID()}-openshift` },
      });
    const before = await project.inventory();
    await cluster.succeed('create', 'cluster', '--timeout', '4m');
    await cluster.expectWhole(4, 3);

    const first = (await project.servers()).find(({ name }) => name.endsWith('master-0'));
    await project.call('nova', 'POST', `servers/${first.id}/action`, { 'os-stop': null });
    const state = 'jsonpath={.metadata.annotations.machine\\.openshift\\.io/instance-state}';
    await expect
      .poll(() => cluster.oc('get', 'machine', first.name, '--request-timeout=5s', '-o', state), SLOWLY)
      .toBe('stopped');
    await cluster.succeed('destroy', 'cluster', '--yes');
    expect(await project.inventory()).toEqual(before);
  },
  LONG,
);

test(
  "on the user's subnet, Nova's refusals reach the report, an update completes, and a restore keeps the workers",
  async () => {
    const project = await newProject();
    const [second, { subnetID }] = [
      await project.network('0', '10.49.0.0/24'),
      await project.network('1', '10.50.0.0/24'),
    ];
    const cluster = clusterIn(project, {
      cidr: '10.50.0.0/24',
      openstack: { machinesSubnet: subnetID, externalNetwork: undefined },
      pool: { additionalNetworkIDs: [second.id] },
    });
    const before = await project.inventory();
    await cluster.succeed('create', 'cluster', '--timeout', '3m', '--release', '1.33.4');
    await cluster.expectWhole(2, 2);

    const [{ metadata, spec }] = await cluster.get('machinesets');
    const addMachine = (name, flavor) =>
      cluster.apply({
        apiVersion: 'machine.openshift.io/v1beta1',
        kind: 'Machine',
        metadata: { name, namespace: metadata.namespace, labels: metadata.labels },
        spec: { providerSpec: { value: { ...spec.template.spec.providerSpec.value, flavor } } },
      });
    await project.setQuota({ nova: { cores: 6 } });
    await addMachine('homeless', 'fits-nowhere');
    await addMachine('greedy', 'Large (8 CPU)');
    const report = async () =>
      (await cluster.slipway('wait-for', 'install-complete', '--workers', '3', '--timeout', '3s')).all;
    await expect
      .poll(report, SLOWLY)
      .toMatch(/^(?=.*homeless.*No valid host was found)(?=.*greedy.*Quota exceeded for cores)/s);
    await cluster.oc('delete', 'machine', 'homeless', 'greedy');
    await cluster.expectWhole(2, 2);

    await cluster.succeed('upgrade', '--to', '1.34.3', '--timeout', '3m');
    await cluster.oc('scale', 'machineset', metadata.name, '--replicas=2');
    await cluster.succeed('wait-for', 'install-complete', '--workers', '2', '--timeout', '2m');
    expect((await cluster.get('nodes')).map(({ status }) => status.nodeInfo.kubeletVersion)).toEqual(
      Array(3).fill(expect.stringContaining('1.34.3')),
    );

    const old = (await project.servers()).map(({ id }) => id);
    await cluster.succeed('backup');
    await cluster.succeed('restore', '--yes', '--timeout', '3m');
    await cluster.expectWhole(3, 2);
    const fresh = (await project.servers()).filter(({ id }) => !old.includes(id));
    expect(fresh.map(({ name }) => name)).toEqual([`${await cluster.infraID()}-master-0`]);
    await cluster.succeed('destroy', 'cluster', '--yes');
    expect(await project.inventory()).toEqual(before);
  },
  LONG,
);
