// One small cluster from install to destroy, on hosts that boot from the user data that Nova was given.
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SERVER_NAME } from '../../src/node/control-plane/agent-client.ts';
import { AUTH_URL } from './bed/settings.ts';
import { labCluster } from './lab-cluster.ts';
import { newProject } from './project.ts';

const SLOWLY = { timeout: 120_000, interval: 1000 };
const PASSWORD = 'a-secret-of-the-cloud';

let [project, cluster, before, workerSet] = [];
beforeAll(async () => {
  project = await newProject();
  const path = `users/${project.userID}/application_credentials`;
  const made = await project.call('keystone', 'POST', path, {
    application_credential: { name: 'a', secret: PASSWORD },
  });
  const auth = {
    auth_url: AUTH_URL,
    application_credential_id: made.application_credential.id,
    application_credential_secret: PASSWORD,
  };
  // By name and by address, one comes before the machine network and one after it.
  const networks = [await project.network('zebra', '10.10.0.0/24'), await project.network('aardvark', '10.30.0.0/24')];
  const pool = { additionalNetworkIDs: networks.map(({ id }) => id) };
  cluster = labCluster(project, { cidr: '10.20.0.0/24', pool, entry: { auth } });
  before = await project.inventory();
});
afterAll(() => cluster?.slipway('destroy', 'cluster', '--yes'));

const workers = async () => (await cluster.get('machines')).filter(({ metadata }) => metadata.name.includes('worker'));

test('an install that is killed and run again ends with every Machine Running on its own Node', async () => {
  await cluster.killInstall(async () => (await project.servers()).length > 0);
  const output = await cluster.succeed('create', 'cluster', '--timeout', '4m');
  await cluster.expectWhole(2, 3);
  [workerSet] = await cluster.get('machinesets');

  expect(output).not.toContain(PASSWORD);
  expect((await execa('grep', ['-rl', PASSWORD, cluster.dir], { reject: false })).stdout).toBe('');
  expect(
    atob(await cluster.oc('get', 'secret/openstack-cloud-credentials', '-o', 'jsonpath={.data.clouds\\.yaml}')),
  ).toContain(PASSWORD);
}, 300_000);

test('the masters give the release neither to a stranger nor for the token of a host that has joined', async () => {
  const [{ floating_ip_address }] = await project.own('floatingips');
  const { id } = (await project.servers()).find(({ name }) => name.includes('worker'));
  const { server } = await project.admin.call('nova', 'GET', `servers/${id}`);
  const [used] = /Authorization: Bearer [\w.]+/.exec(atob(server['OS-EXT-SRV-ATTR:user_data']));
  for (const header of ['Authorization:', used]) {
    const flags = [
      '--silent',
      '--insecure',
      '--output',
      '/dev/null',
      '--write-out',
      '%{http_code}',
      '--header',
      header,
    ];
    // The agent answers only those who ask for it by a name.
    const target = ['--resolve', `${SERVER_NAME}:6444:${floating_ip_address}`, `https://${SERVER_NAME}:6444/bundle`];
    expect((await cluster.inside(['curl', ...flags, ...target])).stdout).toBe('403');
  }
});

test('a server that is deleted behind its back fails its Machine, and a health check replaces that', async () => {
  const [lost] = await workers();
  await project.call('nova', 'DELETE', `servers/${lost.spec.providerID.split('/').at(-1)}`);
  await expect.poll(async () => (await workers())[0].status, SLOWLY).toMatchObject({ phase: 'Failed' });
  await cluster.apply({
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'MachineHealthCheck',
    metadata: { name: 'workers', namespace: 'openshift-machine-api' },
    spec: { selector: workerSet.spec.selector },
  });
  // The set grows meanwhile, so that both new hosts boot at once.
  await cluster.oc('scale', 'machineset', workerSet.metadata.name, '--replicas=2');
  await expect.poll(async () => (await cluster.get('machinesets'))[0].status.readyReplicas, SLOWLY).toBe(2);
  await expect
    .poll(async () => (await workers()).map(({ status }) => status.phase), SLOWLY)
    .toEqual(['Running', 'Running']);
  await cluster.expectWhole(3, 3);
  expect((await project.inventory()).join()).not.toContain(lost.metadata.name);
});

test('scaling down removes a server with its ports', async () => {
  await cluster.oc('scale', 'machineset', workerSet.metadata.name, '--replicas=1');
  await expect.poll(workers, SLOWLY).toHaveLength(1);
  await cluster.expectWhole(2, 3);
  expect((await project.inventory()).filter((line) => /^ports .*worker/.test(line))).toHaveLength(3);
});

test("destroy leaves only the user's networks", async () => {
  await cluster.succeed('destroy', 'cluster', '--yes');
  expect(await project.inventory()).toEqual(before);
});
