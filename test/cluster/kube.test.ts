import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { MACHINE_NAMESPACE, Signer } from '../../src/api/names.ts';
import { ClusterOperators, ConfigMaps, Csrs, Leases, Machines, Namespaces } from '../../src/api/resources.ts';
import { applyMachine } from '../../src/install/hosts/join.ts';
import { awaitObject } from '../../src/kube/await-object.ts';
import { Cache } from '../../src/kube/cache.ts';
import { Client } from '../../src/kube/client.ts';
import { runController } from '../../src/kube/controller.ts';
import { Informer } from '../../src/kube/informer.ts';
import { leadWhileElected } from '../../src/kube/leader.ts';
import { departures } from '../../src/operators/machine-approver/departures.ts';
import { prepareCluster } from '../../src/operators/prepare.ts';
import { Applier } from '../../src/operators/runtime/keep-applied.ts';
import { working } from '../../src/operators/runtime/operator.ts';
import { runOperator } from '../../src/operators/runtime/run-operator.ts';
import { createRequest } from '../../src/pki/write-request.ts';
import { findRelease } from '../../src/release/releases.ts';
import { silentLog } from '../../src/system/log.ts';
import { startApiServer } from '../support/api-server.ts';
import { conditionOf } from '../support/machines.ts';

let server;
beforeAll(async () => {
  server = await startApiServer();
  await prepareCluster(server.client);
});
afterAll(() => server.stop());

function untilTestEnds() {
  const life = new AbortController();
  onTestFinished(() => life.abort());
  return life;
}

async function namespaceWith(namespace, names) {
  await server.client.create(Namespaces, { metadata: { name: namespace } });
  for (const name of names) await server.client.create(ConfigMaps, { metadata: { namespace, name } });
}

const namesIn = (informer) =>
  informer
    .list()
    .map(({ metadata }) => metadata.name)
    .sort();

test('an informer pages, follows changes, and catches up after the server restarts', async () => {
  const namespace = 'paged';
  await namespaceWith(namespace, ['a', 'b', 'c', 'd', 'e']);
  const { signal } = untilTestEnds();
  const informer = new Informer(new Client(server.connection, { pageSize: 2, signal }), ConfigMaps, { namespace });
  void informer.run(signal);
  await expect.poll(() => namesIn(informer)).toEqual(['a', 'b', 'c', 'd', 'e']);

  const data = { text: 'line\u2028separator, é, and 😀 '.repeat(20_000) };
  await server.client.patch(ConfigMaps, { namespace, name: 'a' }, { data });
  await expect.poll(() => informer.get('paged/a').data?.text === data.text).toBe(true);

  await server.restart(() => expect.poll(() => informer.error).toBeDefined());
  await server.client.delete(ConfigMaps, { namespace, name: 'b' });
  await expect.poll(() => [namesIn(informer), informer.error]).toEqual([['a', 'c', 'd', 'e'], undefined]);
});

test('an informer whose version has expired lists again, and reports what went meanwhile', async () => {
  const namespace = 'expired';
  await namespaceWith(namespace, ['gone', 'stays']);
  const { signal } = untilTestEnds();
  const client = new Client(server.connection, { signal });
  const watch = client.watch.bind(client);
  let watches = 0;
  // The first watch asks the real server for a version from before its cache began.
  client.watch = async function* (resource, scope, version, stop) {
    if (watches++ === 0) await server.client.delete(ConfigMaps, { namespace, name: 'gone' });
    yield* watch(resource, scope, watches === 1 ? '2' : version, stop);
  };
  const informer = new Informer(client, ConfigMaps, { namespace });
  const [deleted, errors] = [[], []];
  informer.subscribe((after, before) => after || deleted.push(before.metadata.name));
  void informer.run(signal, () => errors.push(informer.error));
  await expect.poll(() => [deleted, watches, errors]).toEqual([['gone'], 2, [undefined, undefined]]);
});

test('creating at once never takes over an object that exists', async () => {
  const object = { metadata: { name: 'once' }, spec: {} };
  await expect.poll(() => server.client.createAtOnce(ClusterOperators, object).catch(() => undefined)).toBeDefined();
  await expect(server.client.createAtOnce(ClusterOperators, object)).rejects.toMatchObject({ status: 409 });
});

test('one candidate leads at a time, and one that sleeps past its Lease writes nothing', async () => {
  const lease = { namespace: 'default', name: 'election' };
  const terms = [];
  const stand = (candidate) => {
    const life = untilTestEnds();
    const election = { connection: server.connection, lease, candidate, leaseSeconds: 3, log: silentLog };
    return {
      life,
      done: leadWhileElected(
        election,
        life.signal,
        async ({ client, signal }) => void terms.push({ candidate, client: client(), term: signal }),
      ),
    };
  };
  const leaders = () => terms.filter(({ term }) => !term.aborted).map(({ candidate }) => candidate);
  const first = stand('first');
  await expect.poll(leaders).toEqual(['first']);
  stand('second');
  const { renewTime } = (await server.client.get(Leases, lease)).spec;
  await expect.poll(async () => (await server.client.get(Leases, lease)).spec.renewTime).not.toBe(renewTime);
  expect(leaders()).toEqual(['first']);
  first.life.abort();
  await expect.poll(leaders).toEqual(['second']);

  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3000);
  const late = terms.at(-1).client.create(ConfigMaps, { metadata: { namespace: 'default', name: 'late' } });
  await expect(late).rejects.toMatchObject({ code: 'NotLeader' });
});

test('a controller that never reports makes its operator Unknown, by name', async () => {
  const { signal } = untilTestEnds();
  const client = new Client(server.connection, { signal });
  const checks = [
    { name: 'Fine', setup: () => () => working('Idle', 'nothing to do') },
    { name: 'Stuck', setup: () => () => new Promise(() => undefined) },
  ];
  runOperator(
    { name: 'partly', permissions: [], manifests: [], controllers: [], checks },
    findRelease('1.34.3'),
    { client, cache: new Cache(client, signal), log: silentLog, signal },
    1000,
  );
  await expect
    .poll(async () => conditionOf(await client.get(ClusterOperators, { name: 'partly' }), 'Available'))
    .toMatchObject({
      status: 'Unknown',
      reason: 'Stuck_NotReported',
      message: expect.stringContaining('controller Stuck has not reported'),
    });
});

test("a host's Machine can lose its last label", async () => {
  const apply = (labels) =>
    applyMachine(
      server.client,
      { infraID: 'test' },
      { nodeName: 'host', role: 'worker', address: '192.0.2.1', labels },
    );
  expect((await apply({ region: 'infra' })).spec.metadata).toEqual({ labels: { region: 'infra' } });
  expect((await apply({})).spec.metadata?.labels).toBeUndefined();
});

test('what the release has applied is not applied again', async () => {
  const { signal } = untilTestEnds();
  const client = new Client(server.connection, { signal, beforeWrite: () => expect.unreachable('a write') });
  const { basics } = await prepareCluster(client);
  const applier = new Applier(
    { client, cache: new Cache(client, signal), watch: (informer) => informer },
    basics,
    (id) => id,
  );
  await expect.poll(() => Promise.all(basics.map((entry) => applier.ensure(entry)))).toHaveLength(basics.length);
});

test('deletions keep their connection', async () => {
  const namespace = 'kept-alive';
  await namespaceWith(namespace, ['a', 'b', 'c', 'd', 'e', 'f']);
  const client = new Client(server.connection, { signal: untilTestEnds().signal });
  const sockets = new Set();
  const note = ({ request, socket }) => request.method === 'DELETE' && sockets.add(socket);
  subscribe('undici:client:sendHeaders', note);
  onTestFinished(() => unsubscribe('undici:client:sendHeaders', note));
  for (const name of 'abcdef') await client.delete(ConfigMaps, { namespace, name });
  // A socket is free a moment after its answer, so two may take turns.
  expect([1, 2]).toContain(sockets.size);
});

test('waiting on an object that is known sees every change since, however early', async () => {
  const { client } = server;
  const known = await client.create(ConfigMaps, { metadata: { namespace: 'default', name: 'awaited' } });
  for (const step of ['first', 'second']) await client.patch(ConfigMaps, known.metadata, { data: { step } });
  const { signal } = untilTestEnds();
  expect(await awaitObject(client, ConfigMaps, known.metadata, ({ data }) => data?.step, { signal, known })).toBe(
    'first',
  );
});

test("a host's CSRs leave the cache with its Machine, unless one is unanswered, and stay in the cluster", async () => {
  const { client, connection } = server;
  const machineOf = (name) => ({ metadata: { namespace: MACHINE_NAMESPACE, name } });
  for (const address of ['stays', 'waits', 'goes']) {
    const { metadata } = await client.createAtOnce(Machines, machineOf(address));
    await client.patch(Machines, metadata, { status: { addresses: [{ type: 'Hostname', address }] } }, 'status');
  }
  for (const name of ['stays-issued', 'waits-issued', 'waits-pending', 'goes-issued']) {
    const [host, state] = name.split('-');
    const request = btoa(createRequest({ name: `system:node:${host}`, groups: ['system:nodes'] }).request);
    const spec = { signerName: Signer.kubeletClient, usages: ['client auth'], request };
    await client.create(Csrs, { metadata: { name }, spec });
    if (state === 'issued')
      await client.patch(Csrs, { name }, { status: { certificate: btoa(connection.cert) } }, 'status');
  }
  const { signal } = untilTestEnds();
  const cache = new Cache(client, signal);
  const state = runController(departures, { client, cache, log: silentLog, signal });
  await expect.poll(() => state.waitingFor()).toBeUndefined();
  for (const host of ['waits', 'goes']) await client.delete(Machines, machineOf(host).metadata);
  await expect.poll(() => namesIn(cache.informer(Csrs))).toEqual(['stays-issued', 'waits-issued', 'waits-pending']);
  expect((await client.list(Csrs)).items).toHaveLength(4);
});
