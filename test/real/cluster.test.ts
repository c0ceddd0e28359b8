// One cluster of a master and two workers, taken through its life. Each test builds on those before it.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { clusterConsole, firstScene } from '../support/console.ts';
import { IMAGE, leftovers, machineSettings, namespacesOf, pod, RealCluster, realConfig } from './real-cluster.ts';

const MACHINES = '--namespace=openshift-machine-api';
const faults = [{ kind: 'wrong-address', pool: 'worker', count: 1 }];
const cluster = new RealCluster(realConfig({ workers: 2, worker: { additionalNetworks: 1 }, local: { faults } }));
let settings, master, first, second;

const claim = (name, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
});
const mounting = (claimName) => ({
  volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
  volumeMounts: [{ name: 'data', mountPath: '/data' }],
});
const folderOf = async (name) =>
  cluster.onDisk(first, join('/var/lib/slipway/volumes', (await cluster.get('pvc', name)).spec.volumeName));
const askWeb = async (from = 'client') => {
  return cluster.inPod(from, 'timeout 2 wget -qO- http://web.default/greeting');
};
const programOn = (host, word) =>
  cluster.hostProcesses(host).find(({ args }) => args[0] !== 'sh' && args.some((arg) => arg.endsWith(word)))?.pid;
const daemon = (name) => cluster.processes().find((found) => found.name === name)?.pid;

const warningsOn = async (name) =>
  (await cluster.get('events', `--field-selector=involvedObject.name=${name},type=Warning`)).items.map(
    ({ message }) => message,
  );

async function succeed(...args) {
  const result = await cluster.run(...args);
  expect(result.exitCode, result.all).toBe(0);
  return result.report;
}

beforeAll(async () => {
  settings = await machineSettings();
  await cluster.create();
  [master, first, second] = (await cluster.get('nodes')).items.map(({ metadata }) => metadata.name);
});
afterAll(() => cluster.dispose());

describe('a new cluster', () => {
  test('links each Machine to its Node, also one known only by its second network', async () => {
    const machines = (await cluster.get('machines', MACHINES)).items;
    expect(machines.map(({ status }) => [status.phase, status.nodeRef.name])).toEqual(
      [master, first, second].map((name) => ['Running', name]),
    );
    const [odd, ...others] = machines.filter(({ spec }) => !spec.providerID);
    expect(others).toEqual([]);
    const { address } = odd.status.addresses.find(({ type }) => type === 'InternalIP');
    expect(readFileSync(`/proc/${programOn(odd.metadata.name, '/kubelet')}/net/fib_trie`, 'utf8')).toContain(address);
  });

  test('serves the console from a pod, behind a login that holds on any replica', async () => {
    const web = await clusterConsole(cluster);
    expect(await web.status('/api/scene')).toBe(401);
    const cookie = await web.logIn();
    await cluster.oc(['delete', 'pod', '--namespace=openshift-console', '--all']);
    const report = async () => (await firstScene((await web.ask('/api/scene', { cookie })).body)).report;
    await expect
      .poll(() => report().catch(String), { interval: 1000 })
      .toMatchObject({ verdict: 'healthy', unchecked: [] });
  });

  test('imports an image onto every node, and the newest under a tag wins', async () => {
    await succeed('image', 'import', await cluster.busybox(['BUILD=old']));
    const zipped = join(cluster.root, 'busybox.tar.gz');
    writeFileSync(zipped, gzipSync(readFileSync(await cluster.busybox(['BUILD=new']))));
    expect(await succeed('image', 'import', zipped)).toEqual({ images: [IMAGE], hosts: [master, first, second] });
    expect(
      readdirSync(join(cluster.dir, 'state/platform/images')).filter((name) => name.endsWith('.tar')),
    ).toHaveLength(1);
  });

  test('refuses an archive that containerd cannot import, and keeps the earlier image', async () => {
    const archive = await cluster.busybox(['BUILD=bad']);
    const damaged = readFileSync(archive, 'latin1').replace('BUILD=bad', 'BUILD=BAD');
    writeFileSync(archive, damaged, 'latin1');
    const { exitCode, report } = await cluster.run('image', 'import', archive);
    expect([exitCode, report.causes[0].code]).toEqual([1, 'ImageRefused']);
    await succeed('image', 'import', join(cluster.root, 'busybox.tar.gz'));
  });

  test('lets a pod reach one on another worker through a Service, with logs and exec', async () => {
    const serve =
      '[ -f /data/greeting ] || echo "hello $RANDOM$RANDOM" > /data/greeting; exec httpd -f -vv -p 8080 -h /data';
    await cluster.apply(claim('site'), pod('web', first, serve, mounting('site')), pod('client', second, 'sleep 1d'), {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'web' },
      spec: { selector: { app: 'web' }, ports: [{ port: 80, targetPort: 8080 }] },
    });
    await expect.poll(askWeb).toMatch(/^hello \d+$/);
    // Each node learns of a Service by itself.
    await expect.poll(() => askWeb('web')).toMatch(/^hello/);
    expect(await cluster.oc(['logs', 'web'])).toContain((await cluster.get('pod', 'client')).status.podIP);
    expect(await cluster.inPod('client', 'echo $BUILD $(id -u)')).toBe('new 1000');
  });

  test('lets pods reach the API, whose kubelets refuse anonymous callers', async () => {
    const { status } = await cluster.get('node', first);
    const { address } = status.addresses.find(({ type }) => type === 'InternalIP');
    const script = `
      const status = (url) => fetch(url).then((response) => response.status, (error) => error.cause.code);
      const urls = [\`https://\${process.env.KUBERNETES_SERVICE_HOST}/readyz\`, 'https://${address}:10250/pods', 'http://${address}:10255/pods'];
      Promise.all(urls.map(status)).then((codes) => console.log(codes.join()));`;
    const trust = 'NODE_EXTRA_CA_CERTS=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt';
    const answers = await cluster.oc([
      'exec',
      '--namespace=openshift-console',
      'deployment/console',
      '--',
      'env',
      trust,
      'node',
      '-e',
      script,
    ]);
    expect(answers).toBe('200,401,ECONNREFUSED');
    expect(await cluster.inPod('client', 'timeout 2 wget -O- http://$KUBERNETES_SERVICE_HOST:443/')).toContain(
      '400 Bad Request',
    );
  });

  test("gives the platform's folder to the master alone", () => {
    const sees = (host) => existsSync(`/proc/${programOn(host, '/kubelet')}/root/run/slipway/platform/platform.json`);
    expect([master, first, second].map(sees)).toEqual([true, false, false]);
  });
});

describe('storage', () => {
  test('says why it cannot give a block or shared volume', async () => {
    await cluster.apply(claim('odd', { volumeMode: 'Block', accessModes: ['ReadWriteMany'] }));
    await expect.poll(() => warningsOn('odd')).toEqual([expect.stringMatching(/Block.*ReadWriteMany/)]);
  });

  test('removes a folder on Delete, even if its volume is deleted first, and never on Retain', async () => {
    const names = ['deleted', 'early', 'retained'];
    const script = 'mkdir -m 0700 /data/own && echo kept > /data/own/file; sleep 1d';
    await cluster.apply(...names.flatMap((name) => [claim(name), pod(name, first, script, mounting(name))]));
    for (const name of names) await expect.poll(() => cluster.inPod(name, 'cat /data/own/file')).toBe('kept');
    const folders = await Promise.all(names.map(folderOf));
    const [, early, retained] = folders.map((folder) => folder.split('/').at(-1));
    await cluster.oc(['patch', 'pv', retained, '-p', '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}']);
    await cluster.oc(['delete', 'pv', early, retained, '--wait=false']);
    await cluster.oc(['delete', 'pods,pvc', ...names]);

    await expect
      .poll(async () => (await cluster.get('pv')).items.map(({ spec }) => spec.claimRef.name))
      .toEqual(['site']);
    expect(folders.map((folder) => existsSync(folder))).toEqual([false, false, true]);
    await expect
      .poll(async () => (await cluster.get('pods', '--namespace=openshift-cluster-storage-operator')).items)
      .toEqual([]);
  });
});

describe('after a mishap', () => {
  let greeting;
  beforeAll(async () => {
    greeting = await askWeb();
  });

  test('a new agent adopts what the last one started', async () => {
    const [agent, kubelet, proxy] = ['agent.json', '/kubelet', '/kube-proxy'].map((word) => programOn(first, word));
    process.kill(agent, 'SIGKILL');
    process.kill(proxy, 'SIGKILL');
    await expect.poll(() => programOn(first, '/kube-proxy') ?? proxy).not.toBe(proxy);
    expect(programOn(first, '/kubelet')).toBe(kubelet);
  });

  test("the cluster outlasts the platform's daemon, and the next one adopts its hosts", async () => {
    const kubelets = () => [master, first, second].map((host) => programOn(host, '/kubelet'));
    const before = kubelets();
    process.kill(daemon('platform'), 'SIGKILL');
    expect(await askWeb()).toBe(greeting);
    await succeed('start');
    expect(kubelets()).toEqual(before);
  });

  test('a host that is powered off is gone, and comes back with its data', async () => {
    await succeed('fault', 'power-off', first);
    expect(cluster.hostProcesses(first)).toEqual([]);
    expect(await askWeb()).not.toBe(greeting);
    await succeed('fault', 'power-on', first);
    await expect.poll(askWeb).toBe(greeting);
  });

  test('a host that dies is booted again', async () => {
    const kubelet = programOn(second, '/kubelet');
    process.kill(cluster.hostProcesses(second).find(({ args }) => args.includes('init')).pid, 'SIGKILL');
    await expect.poll(() => programOn(second, '/kubelet') ?? kubelet).not.toBe(kubelet);
    await expect.poll(askWeb).toBe(greeting);
  });

  test('a network that dies is made again', async () => {
    const kubelet = programOn(second, '/kubelet');
    process.kill(daemon('switch'), 'SIGKILL');
    await expect.poll(() => programOn(second, '/kubelet') ?? kubelet).not.toBe(kubelet);
    await expect.poll(() => askWeb().catch(String)).toBe(greeting);
  });

  test('stop leaves nothing running, and start brings back all data', async () => {
    await succeed('stop');
    expect(await leftovers(cluster, cluster.record.clusterID)).toEqual([]);
    await succeed('start');
    await expect.poll(askWeb).toBe(greeting);
  });
});

test('scaling a MachineSet adds a host, with the imported image, and removes it', async () => {
  const [{ metadata: set }] = (await cluster.get('machinesets', MACHINES)).items;
  const added = async () =>
    (await cluster.get('nodes')).items
      .map(({ metadata }) => metadata.name)
      .filter((name) => ![master, first, second].includes(name));
  await cluster.oc(['scale', 'machineset', set.name, MACHINES, '--replicas=3']);
  await expect.poll(added).toHaveLength(1);
  const [third] = await added();
  await cluster.apply(claim('doomed'), pod('late', third, 'sleep 1d', mounting('doomed')));
  await expect.poll(() => askWeb('late')).toMatch(/^hello/);
  expect(await cluster.inPod('late', 'echo $BUILD')).toBe('new');

  await cluster.oc(['annotate', 'machine', third, MACHINES, 'machine.openshift.io/delete-machine=true']);
  await cluster.oc(['scale', 'machineset', set.name, MACHINES, '--replicas=2']);
  await expect.poll(added).toEqual([]);
  expect([cluster.hostProcesses(third), existsSync(cluster.onDisk(third))]).toEqual([[], false]);
  await expect.poll(() => warningsOn('doomed')).toContainEqual(expect.stringContaining(`node ${third} has left`));
});

test('destroy leaves nothing, and the machine as it was', async () => {
  const { clusterID } = cluster.record;
  const namespaces = namespacesOf([
    ...cluster.processes(),
    ...[master, first, second].flatMap((host) => cluster.hostProcesses(host)),
  ]);
  expect(namespaces.length).toBeGreaterThan(6);
  expect(await machineSettings()).toEqual(settings);
  await succeed('destroy', 'cluster');
  expect(await leftovers(cluster, clusterID, namespaces)).toEqual([]);
  expect(readdirSync(cluster.dir).sort()).toEqual(['.openshift_install.log', 'install-config.yaml']);
});
