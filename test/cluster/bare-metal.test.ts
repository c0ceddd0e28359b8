import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Label, MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { BareMetalHosts, Machines, Secrets } from '../../src/api/resources.ts';
import { Client } from '../../src/kube/client.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { BLANK } from '../../src/providers/baremetal/host-status.ts';
import { hostManifest } from '../../src/providers/baremetal/manifests.ts';
import { openBareMetal } from '../../src/providers/baremetal/provider.ts';
import { SIMULATED_IMAGE, simulatedHost } from '../../src/providers/baremetal/simulated/hosts.ts';
import { hostOn, follow } from '../support/bare-metal.ts';
import { slipway } from '../support/cli.ts';
import { localConfig, TestCluster, testCluster } from '../support/cluster.ts';
import { blamed, machines } from '../support/machines.ts';

const hostsOf = async (client, labelSelector) =>
  (await client.list(BareMetalHosts, { namespace, labelSelector })).items;

describe('with two of four workers held in inspection', () => {
  const faults = [{ kind: 'inspection-hangs', pool: 'worker', count: 2 }];
  const cluster = new TestCluster(localConfig({ masters: 1, workers: 4, local: { faults } }));
  let client;

  beforeAll(async () => {
    const install = follow(slipway(['create', 'cluster', '--dir', cluster.dir]));
    await install.says(/Waiting: 2 of 4 workers are Ready.*still inspecting/).finally(install.kill);
    client = await cluster.client();
  });
  afterAll(() => cluster.dispose());

  test('the install exits 9 and names those hosts, which join once they are released', async () => {
    const held = (await hostsOf(client)).filter(({ status }) => status.provisioning.state === 'inspecting');
    const names = held.map(({ metadata }) => metadata.name);
    const { exitCode, report } = await cluster.run('create', 'cluster', '--timeout', '2s');
    const causes = report.causes.filter(({ code }) => /^(Host|Machine|Worker)/.test(code));
    expect([exitCode, names.length, blamed({ causes })]).toEqual([9, 2, names]);

    expect((await cluster.run('fault', 'release', 'no-such-host')).exitCode).toBe(1);
    await Promise.all(names.map((name) => cluster.run('fault', 'release', `bmh/${name}`)));
    expect((await cluster.run('wait-for', 'install-complete')).exitCode).toBe(0);
  });

  test('a host that is erased fails its Machine, whose replacement is not held', async () => {
    const [{ metadata }] = await machines(client, 'worker');
    const host = hostOn(client, metadata.name);
    await expect(host.patch({ spec: { bmc: { address: 'ipmi://elsewhere.test' } } })).rejects.toThrow(
      'can change only',
    );
    await host.patch({ spec: { image: null } });
    await expect.poll(async () => (await client.get(Machines, metadata)).status.phase).toBe('Failed');
    await client.delete(Machines, metadata);
    await expect.poll(host.look).toMatchObject({ state: 'gone' });
    const phases = async () => (await machines(client, 'worker')).map(({ status }) => status?.phase);
    await expect.poll(phases).toEqual(Array(4).fill('Running'));
  });

  describe('the bare-metal provider', () => {
    const token = async () => 'abcdef.0123456789abcdef';
    const open = (through = client) => openBareMetal({ client: through, userData: (hostname) => hostname });

    function machineFor(pool, name, role = 'worker') {
      const value = {
        kind: 'BareMetalMachineProviderSpec',
        image: SIMULATED_IMAGE,
        hostSelector: { matchLabels: { pool } },
      };
      return {
        metadata: { namespace, name, labels: { [Label.machineRole]: role } },
        spec: { providerSpec: { value } },
      };
    }

    /** Paused, so that only the provider writes to them. */
    async function addHosts(pool, roles, nics = [{ ip: '10.0.9.9' }]) {
      for (const [index, role] of roles.entries()) {
        const host = hostManifest({ ...simulatedHost(`${pool}-${index}`, role), online: false });
        host.metadata.labels.pool = pool;
        host.metadata.annotations = { 'baremetalhost.metal3.io/paused': '' };
        const status = {
          ...BLANK,
          operationalStatus: 'OK',
          provisioning: { state: 'available', ID: '' },
          hardware: { nics },
        };
        await client.update(BareMetalHosts, { ...(await client.apply(BareMetalHosts, host)), status }, 'status');
      }
    }

    const consumers = async (pool) => (await hostsOf(client, `pool=${pool}`)).map(({ spec }) => spec.consumerRef?.name);

    /** A client whose write of this number is carried out, but is never answered. */
    function losingReply(number) {
      let writes = 0;
      const lossy =
        (write) =>
        async (...args) => {
          const answer = write(...args);
          if (++writes !== number) return answer;
          await Promise.allSettled([answer]);
          throw new Error('the reply was lost');
        };
      const [get, list, patch, apply, remove] = ['get', 'list', 'patch', 'apply', 'delete'].map((name) =>
        client[name].bind(client),
      );
      return { get, list, patch: lossy(patch), apply: lossy(apply), delete: lossy(remove) };
    }

    test("gives each host to one of the Machines that race for it, with that one's user data", async () => {
      await addHosts('raced', ['master', 'worker', 'worker', 'worker']);
      const racers = ['a', 'b', 'c', 'd', 'e'].map((name) => open().create(machineFor('raced', name), token));
      const losers = (await Promise.allSettled(racers)).flatMap(({ reason }) => reason?.message ?? []);
      expect(losers).toEqual(Array(2).fill('No available BareMetalHost found for a worker'));
      const [master, ...winners] = await consumers('raced');
      expect([master, new Set(winners.filter(Boolean)).size]).toEqual([undefined, 3]);
      for (const [index, name] of winners.entries()) {
        const { data } = await client.get(Secrets, { namespace, name: `${name}-user-data` });
        expect(atob(data.userData)).toBe(`raced-${index + 1}`);
      }
    });

    test.each([1, 2, 3])('holds one host and then none, though it is killed after write %i', async (number) => {
      const pool = `killed-${number}`;
      const machine = machineFor(pool, pool);
      await addHosts(pool, ['worker', 'worker']);
      await expect(open(losingReply(number)).create(machine, token)).rejects.toThrow('lost');
      await open().create(machine, token);
      expect((await consumers(pool)).filter(Boolean)).toEqual([pool]);
      await expect(open(losingReply(number)).delete(machine)).rejects.toThrow('lost');
      expect([await open().delete(machine), await consumers(pool)]).toEqual([true, [undefined, undefined]]);
      expect(await client.get(Secrets, { namespace, name: `${pool}-user-data` })).toBeUndefined();
    });

    test('says why an available host will not do', async () => {
      await addHosts('unreachable', ['master'], [{ mac: '52:54:00:00:00:01' }]);
      await expect(open().create(machineFor('unreachable', 'm', 'master'), token)).rejects.toThrow(
        'unreachable-0 has no IPv4 address: its inspection found none',
      );
    });
  });
});

test('a rehearsal names a wrong BMC password at once, and goes on when it is corrected', async () => {
  const hosts = [{ name: 'big', role: 'worker' }, { name: 'small' }];
  const compute = [{ name: 'worker', replicas: 2 }];
  const cluster = testCluster(localConfig({ masters: 1, compute, platform: { baremetal: { hosts } } }));
  const rehearsal = join(cluster.dir, 'rehearsal');
  await cluster.run('create', 'manifests', '--rehearse');
  const file = join(rehearsal, 'openshift/99_openshift-cluster-api_host-bmc-secrets-big.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('password: password', 'password: mistyped'));

  const running = slipway(['create', 'cluster', '--rehearse', '--timeout', '2m', '--dir', cluster.dir]);
  await follow(running).says(/BareMetalHost big has an error \(registering\): .*refuses the login in Secret big-bmc/);
  const client = new Client(await loadKubeconfig([join(rehearsal, 'auth/kubeconfig')]));
  cluster.clients.push(client);
  await hostOn(client, 'big').setPassword('password');
  expect((await running).exitCode).toBe(0);

  const nodesOf = async (role) => (await machines(client, role)).map(({ status }) => status.nodeRef.name).sort();
  expect([await nodesOf('master'), await nodesOf('worker')]).toEqual([
    ['small'],
    ['big', expect.stringMatching(/worker-1$/)],
  ]);
  await slipway(['fault', 'power-off', 'big', '--dir', rehearsal]);
  await expect
    .poll(hostOn(client, 'big').look)
    .toMatchObject({ error: 'power management error: the host has no power' });
  await slipway(['fault', 'power-on', 'big', '--dir', rehearsal]);
  await expect.poll(hostOn(client, 'big').look).toMatchObject({ state: 'provisioned', status: 'OK', poweredOn: true });
});
