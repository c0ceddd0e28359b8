// The installer's steps in the cloud. These servers boot no host.
import { expect, test } from 'vitest';
import { EXTERNAL } from './bed/settings.ts';
import { clusterInventory, killAfterEachWrite, newProject, planCluster, testFront } from './project.ts';

const MISSING = '00000000-0000-4000-8000-000000000000';

test('all that the cloud lacks is named at once, and nothing is made', async () => {
  const [project, front] = [await newProject(), await testFront()];
  const clashing = await project.network('twin', '10.128.4.0/24');
  const bare = await project.create('neutron', 'network', { name: 'twin' });
  const cluster = planCluster(project, {
    openstack: { clusterOSImage: 'blan', externalNetwork: 'twin', apiFloatingIP: '203.0.113.250' },
    pool: {
      type: 'smal',
      zones: ['moon'],
      additionalNetworkIDs: [MISSING, clashing.id, bare.id],
      additionalSecurityGroupIDs: [MISSING],
    },
  });
  const { problems, exit } = await cluster.install(front).catch((error) => error);
  const said = problems.map(({ path, message }) => `${path.split('.').at(-1)}: ${message}`);
  expect([...new Set(said)]).toEqual([
    `additionalNetworkIDs[0]: there is no network with id "${MISSING}"`,
    `additionalNetworkIDs[1]: subnet 10.128.4.0/24 of network ${clashing.id} overlaps the cluster's 10.128.0.0/14`,
    `additionalNetworkIDs[2]: network ${bare.id} has no subnet`,
    `additionalSecurityGroupIDs[0]: there is no security group with id "${MISSING}"`,
    expect.stringMatching(/^type: there is no flavor called "smal"; there are .*small/),
    'zones: there is no available zone "moon"; there are nova',
    'apiFloatingIP: the project has no floating IP 203.0.113.250',
    'clusterOSImage: there is no image called "blan"',
    expect.stringContaining('externalNetwork: there are 2 networks called "twin"; give the ID of one'),
  ]);
  expect(exit).toBe(3);
  await expect(planCluster(project, { pool: { type: 'diskless' } }).install(front)).rejects.toThrow('has no disk');
  await cluster.destroy(front);
  expect(front.writes).toEqual([]);
});

test('too little quota is refused before anything is made', async () => {
  const [project, front] = [await newProject(), await testFront()];
  await project.network('mine', '10.9.0.0/24');
  await project.setQuota({
    nova: { instances: 5, cores: 11, ram: -1, server_group_members: 2 },
    neutron: { network: 1, port: 8, floatingip: 0 },
  });
  const error = await planCluster(project, { masters: 3, workers: 3 })
    .install(front)
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'QuotaExceeded', exit: 4 });
  expect(error.message.split(': ')[1].split('; ')).toEqual([
    'instances needs 6 more, with 0 of 5 in use',
    'cores needs 12 more, with 0 of 11 in use',
    'server_group_members needs 3 more, with 0 of 2 in use',
    'network needs 1 more, with 1 of 1 in use',
    'floatingip needs 1 more, with 0 of 0 in use',
    'port needs 9 more, with 0 of 8 in use',
  ]);
  expect(front.writes).toEqual([]);
});

test('killed after each write, an install within exact quotas makes one of everything, and destroy removes it', async () => {
  const project = await newProject();
  await project.setQuota({
    nova: { instances: 1, cores: 2, ram: 4096, server_groups: 2 },
    // The project's default security group has four rules.
    neutron: { network: 1, subnet: 1, router: 1, floatingip: 1, port: 4, security_group: 3, security_group_rule: 18 },
  });
  const cluster = planCluster(project, { workers: 0, openstack: { externalDNS: ['192.0.2.53'] } });
  const check = async () => cluster.open(await testFront()).check();
  await check();
  const writes = await killAfterEachWrite(async (front) => cluster.found(cluster.open(front)));
  expect(writes.filter((line) => line.startsWith('POST'))).toHaveLength(13);
  expect(await project.inventory()).toEqual(clusterInventory());
  await check();

  for (const kind of ['networks', 'subnets', 'routers', 'floatingips', 'ports', 'security-groups']) {
    const untagged = await project.own(kind, { 'not-tags': 'openshiftClusterID=demo-abcde' });
    expect(untagged.filter(({ name }) => name.startsWith('demo') || kind === 'floatingips')).toEqual([]);
  }
  expect(await project.own('subnets')).toMatchObject([{ cidr: '10.0.0.0/24', dns_nameservers: ['192.0.2.53'] }]);
  expect(await project.own('floatingips')).toMatchObject([{ fixed_ip_address: '10.0.0.5' }]);
  const groups = await project.own('security-groups');
  const opened = (role) =>
    groups
      .find(({ name }) => name === `demo-abcde-${role}`)
      .security_group_rules.filter(({ direction, remote_group_id }) => direction === 'ingress' && !remote_group_id)
      .map(({ port_range_min, remote_ip_prefix }) => String(port_range_min ?? remote_ip_prefix))
      .sort();
  expect(opened('master')).toEqual(['10.128.0.0/14', '22623', '30080', '6443', '6444']);
  expect(opened('worker')).toEqual(['10.128.0.0/14']);

  await killAfterEachWrite(cluster.destroy);
  expect(await project.inventory()).toEqual([]);
});

test("destroy leaves a similarly named cluster, and the user's subnet and floating IP", async () => {
  const [project, front] = [await newProject(), await testFront()];
  await planCluster(project, { infraID: 'demo-abcde-x' }).install(front);
  const [external] = await project.list('neutron', 'networks', { name: EXTERNAL.name });
  // It even has the name that the installer would give its own.
  const { subnetID } = await project.network('demo-abcde-openshift', '10.7.0.0/24');
  const router = await project.create('neutron', 'router', { external_gateway_info: { network_id: external.id } });
  await project.call('neutron', 'PUT', `routers/${router.id}/add_router_interface`, { subnet_id: subnetID });
  const floating = await project.create('neutron', 'floatingip', { floating_network_id: external.id });
  const before = await project.inventory();

  const openstack = { machinesSubnet: subnetID, apiFloatingIP: floating.floating_ip_address };
  const settings = { cidr: '10.7.0.0/24', openstack };
  const cluster = planCluster(project, settings);
  const { addresses } = await cluster.install(front);
  expect(addresses[0].address).toMatch(/^10\.7\.0\./);
  expect(await cluster.open(front).prepare()).toBe(floating.floating_ip_address);
  await expect(planCluster(project, { ...settings, infraID: 'rival-abcde' }).install(front)).rejects.toThrow(
    /floating IP \S+ is in use by port.*\n.*the API's address 10.7.0.5 belongs to port/,
  );

  await expect(cluster.open(front, await newProject()).destroy()).rejects.toThrow(
    `but the cluster is in project ${project.projectID}`,
  );
  await cluster.destroy(front);
  expect(await project.inventory()).toEqual(before);
  expect(await project.own('floatingips', { id: floating.id })).toMatchObject([{ port_id: null, tags: [] }]);
});

test("a first master with no host fails in Nova's words, and destroy names what a user's port holds up", async () => {
  const [project, front] = [await newProject(), await testFront()];
  const cluster = planCluster(project, { pool: { type: 'fits-nowhere' } });
  const failure = { exit: 4, message: expect.stringContaining('in state ERROR: No valid host was found') };
  await expect(cluster.install(front)).rejects.toMatchObject(failure);
  const [first] = await project.servers();
  await expect(cluster.found(cluster.open(front))).rejects.toMatchObject(failure);
  expect((await project.servers()).map(({ id }) => id === first.id)).toEqual([false]);

  const [network] = await project.own('networks');
  await project.create('neutron', 'port', { name: 'mine', network_id: network.id });
  await expect(cluster.destroy(front)).rejects.toThrow(
    /could not delete network demo-abcde-openshift: .*ports still in use/,
  );
  expect(await project.inventory()).toEqual([
    'networks demo-abcde-openshift',
    'ports mine',
    'subnets demo-abcde-nodes',
  ]);
});
