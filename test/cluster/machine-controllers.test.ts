// The machine-api controllers in this process, with a provider that the test steers.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { Label, MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { MachineSets, Machines, Nodes, Secrets } from '../../src/api/resources.ts';
import { ApiError } from '../../src/kube/api-error.ts';
import { Cache } from '../../src/kube/cache.ts';
import { Client } from '../../src/kube/client.ts';
import { runController } from '../../src/kube/controller.ts';
import { boundMachine, tokenFor } from '../../src/operators/machine-api/join-tokens.ts';
import { machineController } from '../../src/operators/machine-api/machine-controller.ts';
import { machineSetController } from '../../src/operators/machine-api/machine-set-controller.ts';
import { prepareCluster } from '../../src/operators/prepare.ts';
import { silentLog } from '../../src/system/log.ts';
import { aborted } from '../../src/system/waiting.ts';
import { startApiServer } from '../support/api-server.ts';
import { conditionOf, machines } from '../support/machines.ts';

let server;
let client;
beforeAll(async () => {
  server = await startApiServer();
  client = server.client;
  await prepareCluster(client);
  await vi.waitFor(() => Promise.all([client.list(MachineSets), client.list(Machines)]), { timeout: 60_000 });
});
afterAll(() => server.stop());

/** It loses the reply to the first write of each object of one kind, and its watch of that kind is silent. */
class UnluckyClient extends Client {
  written = new Set();

  constructor(unlucky, signal) {
    super(server.connection, { signal });
    this.unlucky = unlucky;
  }

  async request(method, path, options) {
    const answer = await super.request(method, path, options);
    if (method === 'GET' || answer.kind !== this.unlucky?.kind || this.written.has(answer.metadata.name)) return answer;
    this.written.add(answer.metadata.name);
    throw new ApiError(0, 'the reply was lost');
  }

  async *watch(resource, scope, version, signal) {
    if (resource === this.unlucky) await aborted(signal);
    else yield* super.watch(resource, scope, version, signal);
  }
}

function run(controller, unlucky) {
  const life = new AbortController();
  onTestFinished(() => life.abort());
  const { signal } = life;
  const own = new UnluckyClient(unlucky, signal);
  runController(controller, { client: own, cache: new Cache(own, signal), log: silentLog, signal });
  return own;
}

const spec = { providerSpec: { value: {} } };
const addMachine = (name) =>
  client.apply(Machines, { metadata: { namespace, name, labels: { [Label.cluster]: 'test' } }, spec });

/** A provider for the one Machine of that name. */
function providerOf(name, launch) {
  const provider = {
    find: async ({ metadata }) => (metadata.name === name ? provider.instance : undefined),
    async create({ metadata }, joinToken) {
      if (metadata.name !== name) throw new Error('not this one');
      provider.instance = await launch(joinToken);
      return provider.instance;
    },
    watch(listener) {
      provider.change = (changes) => {
        provider.instance = { ...provider.instance, ...changes };
        listener(name);
      };
    },
  };
  return provider;
}

const building = { state: 'starting', message: 'writing the image', type: 'small', addresses: [], identities: [] };

test('a Machine whose instance is starting says so, and takes no Node until it runs', async () => {
  const provider = providerOf('slow', () => building);
  run(machineController(provider));
  const { metadata } = await addMachine('slow');
  const state = async () => {
    const machine = await client.get(Machines, metadata);
    const { status, reason, message } = conditionOf(machine, 'InstanceReady') ?? {};
    return [machine.status?.phase, status, reason, message];
  };
  await expect.poll(state).toEqual(['Provisioning', 'False', 'Starting', 'writing the image']);
  await client.create(Nodes, { metadata: { name: 'slow' }, spec: { providerID: 'test:///slow' } });
  provider.change({ providerID: 'test:///slow', message: 'booting' });
  await expect.poll(state).toEqual(['Provisioned', 'False', 'Starting', 'booting']);
  provider.change({ state: 'running', message: undefined, zone: 'east-1' });
  await expect.poll(state).toEqual(['Running', 'True', undefined, undefined]);
  expect((await client.get(Machines, metadata)).metadata.labels[Label.zone]).toBe('east-1');
});

test('a Machine has one token, though the reply to its Secret is lost and its launches fail', async () => {
  const given = new Set();
  let refusing = true;
  const provider = providerOf('retried', async (joinToken) => {
    given.add(await joinToken());
    if (refusing) throw new Error('quota exceeded for cores');
    return building;
  });
  run(machineController(provider), Secrets);
  const { metadata } = await addMachine('retried');
  const exists = async () => conditionOf(await client.get(Machines, metadata), 'InstanceExists');
  await expect.poll(exists).toMatchObject({ reason: 'CreateFailed', message: 'quota exceeded for cores' });
  refusing = false;
  await expect.poll(exists).toMatchObject({ status: 'True' });

  const { items } = await client.list(Secrets, { namespace: 'kube-system' });
  const stored = items
    .filter((secret) => boundMachine(secret) === `${namespace}/retried`)
    .map(({ data }) => `${atob(data['token-id'])}.${atob(data['token-secret'])}`);
  expect(stored).toHaveLength(1);
  expect([...given]).toEqual(stored);
});

test("a Machine is never given another's token", async () => {
  const tokens = { assume: (secret) => secret };
  const tokenOf = (name) => tokenFor(client, tokens, { metadata: { namespace, name, uid: 'the same' } });
  const [first, second] = [await tokenOf('first'), await tokenOf('second')];
  expect(second.slice(0, 6)).not.toBe(first.slice(0, 6));
  expect(await tokenOf('second')).toBe(second);
});

test('a set makes and removes no Machine too many when replies are lost', async () => {
  const own = run(machineSetController(), Machines);
  const labels = { set: 'lossy' };
  async function scaleTo(replicas) {
    const { metadata } = await client.apply(MachineSets, {
      metadata: { namespace, name: 'lossy' },
      spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    await expect.poll(async () => (await client.get(MachineSets, metadata)).status?.replicas).toBe(replicas);
    const members = (await machines(client)).filter((machine) => machine.metadata.labels.set === 'lossy');
    return members.map((machine) => (machine.metadata.deletionTimestamp ? 'deleted' : 'kept')).sort();
  }
  expect(await scaleTo(3)).toEqual(['kept', 'kept', 'kept']);
  own.written.clear();
  expect(await scaleTo(1)).toEqual(['deleted', 'deleted', 'kept']);
});
