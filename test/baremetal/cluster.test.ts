import { execa } from 'execa';
import { expect, test } from 'vitest';
import { follow } from '../support/bare-metal.ts';
import { blamed } from '../support/machines.ts';
import { emptyIronic, nodesIn, reachBed } from './access.ts';
import { hostEntry, SERVERS } from './bed/layout.ts';
import { metalCluster } from './metal-cluster.ts';

/** By name, each host's server. They have Redfish with and without virtual media, and IPMI. */
const HOSTS = { compute1: 1, compute2: 3, control: 0, compute3: 2, compute4: 7 };
const HELD = ['compute1', 'compute3'];
const STRANGER = 4;

function hostsWith(passwords = {}) {
  return Object.entries(HOSTS).map(([name, index]) =>
    hostEntry(index, name, name === 'control' ? 'master' : 'worker', passwords[name] && { password: passwords[name] }),
  );
}

const rows = (table) => table.split('\n').map((line) => line.split(/ +/));

test('a cluster is installed through Ironic, names the hosts that hang, takes them in later, and is destroyed', async () => {
  const bed = await reachBed();
  const ironic = bed.ironic(bed.secure);
  const cluster = metalCluster(bed);
  const { oc, get, expectExit } = cluster;
  const servers = Object.values(HOSTS).map(bed.server);
  await emptyIronic(ironic);
  await bed.reset([...Object.values(HOSTS), STRANGER]);
  await ironic.request('POST', '/nodes', { name: 'metal~strangers', driver: 'redfish' });
  await bed.server(STRANGER).switch(true);

  const mistaken = hostsWith({ compute3: 'mistyped', compute4: 'mistyped' });
  [mistaken[0].bootMACAddress, mistaken[1].bootMACAddress] = [mistaken[1].bootMACAddress, mistaken[0].bootMACAddress];
  cluster.configure(mistaken, 4);
  const { all: refusal } = await expectExit(4, 'create', 'cluster');
  expect(
    [...refusal.matchAll(/BareMetalHost (\w+): registration error: .*refuses the login/g)].map(([, name]) => name),
  ).toEqual(['compute3', 'compute4']);
  for (const server of servers) expect((await server.state()).boots).toEqual([]);

  cluster.configure(hostsWith(), 4);
  for (const name of HELD) await bed.server(HOSTS[name]).hold();
  const install = follow(cluster.slipway('create', 'cluster', '--timeout', '200s'));
  await install
    .says(/Waiting: 2 of 4 workers are Ready\. BareMetalHosts compute1 and compute3 are still inspecting\n/)
    .finally(install.kill);

  const { stdout } = await expectExit(9, 'create', 'cluster', '--timeout', '3s', '-o', 'json');
  const named = JSON.parse(stdout).causes.filter(({ code }) => /^(Host|Machine|Worker)/.test(code));
  expect(blamed({ causes: named })).toEqual(HELD);
  const [worker, age] = [expect.stringMatching(/^metal-\w+-worker-0-\w+$/), expect.any(String)];
  expect(rows(await oc('get', 'bmh'))).toEqual([
    ['NAME', 'STATE', 'CONSUMER', 'ONLINE', 'ERROR', 'AGE'],
    ['compute1', 'inspecting', 'true', age],
    ['compute2', 'provisioned', worker, 'true', age],
    ['compute3', 'inspecting', 'true', age],
    ['compute4', 'provisioned', worker, 'true', age],
    ['control', 'provisioned', expect.stringMatching(/-master-0$/), 'true', age],
  ]);

  for (const name of HELD) await bed.server(HOSTS[name]).release();
  await expectExit(0, 'wait-for', 'install-complete', '--timeout', '2m');
  await expectExit(0, 'create', 'cluster');
  const [hosts, machines, nodes] = await Promise.all(['bmh', 'machines', 'nodes'].map(get));
  for (const { metadata, spec, status } of hosts) {
    const machine = machines.find((one) => one.metadata.name === spec.consumerRef.name);
    const node = nodes.find((one) => one.metadata.name === metadata.name);
    const providerID = `baremetalhost:///openshift-machine-api/${metadata.name}/${status.provisioning.ID}`;
    expect(machine).toMatchObject({
      spec: { providerID },
      status: { phase: 'Running', nodeRef: { name: metadata.name } },
    });
    expect(node).toMatchObject({ metadata: { labels: { 'slipway.io/node': 'real' } }, spec: { providerID } });
    expect(node.status.addresses).toContainEqual({
      type: 'InternalIP',
      address: SERVERS[HOSTS[metadata.name]].nics[1].ip,
    });
  }
  // The hand-over cost the first master neither a boot nor its disk.
  for (const server of servers) expect((await server.state()).boots).toEqual(['inspection', 'agent', 'agent', 'disk']);

  const { stdout: leaks } = await execa('grep', ['-rl', 'sesame', '.'], { cwd: cluster.dir });
  expect(leaks.split('\n').sort()).toEqual(['./install-config.yaml', expect.stringMatching(/^\.\/state\/cloud/)]);
  expect(install.output() + (await oc('get', 'bmh,machines,configmaps,events', '-A', '-o', 'yaml'))).not.toContain(
    'sesame',
  );

  await expectExit(0, 'destroy', 'cluster', '--yes');
  for (const server of servers) expect(await server.state()).toEqual({ isOn: false, boots: expect.any(Array) });
  expect((await nodesIn(ironic)).map(({ name }) => name)).toEqual(['metal~strangers']);
  expect((await bed.server(STRANGER).state()).isOn).toBe(true);
}, 330_000);
