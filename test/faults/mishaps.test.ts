import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { OPERATOR_LEASE } from '../../src/api/names.ts';
import { ConfigMaps, Leases, MachineSets } from '../../src/api/resources.ts';
import { freePorts } from '../../src/system/ports.ts';
import { slipway } from '../support/cli.ts';
import { NEW } from '../support/upgrade.ts';
import { Run } from './run.ts';

const run = new Run(NEW);
const { cluster, operators, proxy } = run;
beforeAll(() => run.play('install'));
afterAll(() => run.dispose());

const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const kill = (daemon) => process.kill(cluster.processes().find(({ name }) => name === daemon).pid, 'SIGKILL');
const scaleTo = (replicas) =>
  run.client.patch(MachineSets, run.invariants.sets.list()[0].metadata, { spec: { replicas } });
const LEADING = 'leader_election_master_status{name="slipway-operator"}';

async function ask(path, target = readJson(cluster.root, 'metrics-targets.json')[0].targets[0]) {
  const response = await fetch(`http://${target}${path}`);
  return { status: response.status, text: await response.text() };
}

async function squat(port) {
  const server = createServer((socket) => socket.destroy());
  await vi.waitFor(() => once(server.listen(port, '127.0.0.1'), 'listening'), { interval: 5, timeout: 10_000 });
  onTestFinished(() => server.close());
  return server;
}

test('the metrics tell of the process, its controllers and the cluster', async () => {
  expect(readJson(cluster.root, 'metrics-targets.json')).toEqual([
    { targets: [expect.stringMatching(/^127\.0\.0\.1:/)] },
  ]);
  expect([await ask('/healthz'), await ask('/readyz')]).toEqual(Array(2).fill({ status: 200, text: 'ok\n' }));
  expect((await ask('/other')).status).toBe(404);
  expect((await ask('/metrics')).text.split('\n')).toEqual(
    expect.arrayContaining([
      `${LEADING} 1`,
      'mapi_machine_items 5',
      'cluster_operator_conditions{name="etcd",condition="Degraded",reason="AsExpected"} 0',
      `cluster_operator_up{name="machine-api",version="${NEW}",reason="AsExpected"} 1`,
      'workqueue_depth{operator="storage",controller="DefaultStorageClass"} 0',
      ...[
        /^mapi_machine_set_status_replicas_ready\{.*\} 2$/,
        /^controller_runtime_reconcile_total\{operator="machine-api",controller="Machine",result="success"\} [1-9]/,
        /^controller_runtime_reconcile_time_seconds_count\{operator="machine-approver",controller="Approver"\} [1-9]/,
        /^rest_client_requests_total\{code="200",method="PUT",host="127\.0\.0\.1:\d+"\} [1-9]/,
        /^process_resident_memory_bytes \d{8,9}$/,
      ].map((line) => expect.stringMatching(line)),
    ]),
  );
});

test('a port for the metrics that is taken, or is no port, is named', async () => {
  const port = await freePorts(1);
  await squat(port);
  const attempt = (address) => slipway(['operator', '--dir', cluster.dir, '--metrics-address', address]);
  const [taken, wrong] = await Promise.all([attempt(`127.0.0.1:${port}`), attempt('127.0.0.1:70000')]);
  expect(taken).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`already in use 127.0.0.1:${port}`) });
  expect(wrong).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--metrics-address') });
});

test('a leader that is paused past its Lease writes nothing when it wakes', async () => {
  const standby = `127.0.0.1:${await freePorts(1)}`;
  const successor = slipway(['operator', '--dir', cluster.dir, '--metrics-address', standby]);
  onTestFinished(() => successor.kill() && successor.then(() => undefined));
  await expect.poll(() => ask('/readyz', standby).catch(() => undefined)).toMatchObject({ status: 200 });
  const idle = (await ask('/metrics', standby)).text;
  expect([idle.includes(`${LEADING} 0`), /^(mapi|cluster_operator)_/m.test(idle)]).toEqual([true, false]);

  // The order to scale waits in the sleeper's sockets, ahead of the news that its successor has carried it out.
  operators.current.kill('SIGSTOP');
  await scaleTo(3);
  await run.untilHealthy(() => run.invariants.machines.list().length === 6);
  const holder = async () => (await run.client.get(Leases, OPERATOR_LEASE)).spec.holderIdentity;
  const before = [proxy.lastWrite, await holder(), 6];
  operators.current.kill('SIGCONT');
  await expect.poll(async () => (await ask('/metrics')).text).toContain(`${LEADING} 0`);
  await sleep(1000);
  expect([proxy.lastWrite, await holder(), run.invariants.made.size]).toEqual(before);
});

test('etcd and the API server are killed, and its port taken: that is said, mends itself, and loses no write', async () => {
  await expect.poll(async () => (await ask('/metrics')).text).toContain('mapi_machine_items 6');
  const acknowledged = [];
  const write = (name) =>
    run.client.create(ConfigMaps, { metadata: { namespace: 'default', name } }).then(
      () => acknowledged.push(name),
      () => sleep(100),
    );
  let isWriting = true;
  onTestFinished(() => void (isWriting = false));
  const writing = (async () => {
    for (let count = 0; isWriting; count++) await Promise.all([write(`write-${count}`), sleep(20)]);
  })();
  const moreWrites = () => expect.poll(() => acknowledged.length).toBeGreaterThan(acknowledged.length + 5);

  await Promise.all([scaleTo(4), moreWrites()]);
  kill('etcd');
  await moreWrites();

  const { api: port } = readJson(cluster.dir, 'state', 'cluster.json').ports;
  kill('kube-apiserver');
  const squatter = await squat(port);
  await expect.poll(() => ask('/readyz')).toMatchObject({ status: 503, text: expect.stringContaining('cannot watch') });
  await expect.poll(async () => (await ask('/metrics')).text).not.toMatch(/^mapi_machine_items/m);
  expect((await ask('/healthz')).status).toBe(200);
  const { exitCode, report } = await cluster.run('wait-for', 'install-complete');
  expect([exitCode, report.summary]).toEqual([5, expect.stringMatching(`kube-apiserver.*${port}.*already in use`)]);
  squatter.close();

  await moreWrites();
  isWriting = false;
  await writing;
  await run.untilHealthy(() => run.invariants.machines.list().length === 7);
  await expect.poll(async () => (await ask('/readyz')).status).toBe(200);
  const { items } = await run.client.list(ConfigMaps, { namespace: 'default' });
  expect(items.map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining(acknowledged));
  expect(run.invariants.made.size).toBe(7);
});
