import { randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Annotation, MACHINE_NAMESPACE, NODE_LEASE_NAMESPACE, Signer } from '../../src/api/names.ts';
import * as api from '../../src/api/resources.ts';
import { readWholeClusterState } from '../../src/evidence/preflight/read-state.ts';
import { Cache } from '../../src/kube/cache.ts';
import { Client } from '../../src/kube/client.ts';
import { bearer } from '../../src/kube/connection.ts';
import { runController } from '../../src/kube/controller.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { AgentClient } from '../../src/node/control-plane/agent-client.ts';
import { agentRoutes } from '../../src/node/control-plane/agent-routes.ts';
import { serveAgent } from '../../src/node/control-plane/agent-server.ts';
import { tokenSecret } from '../../src/operators/machine-api/join-tokens.ts';
import { asOperator } from '../../src/operators/runtime/grants.ts';
import { createAuthority, issue } from '../../src/pki/certificates.ts';
import { createRequest } from '../../src/pki/write-request.ts';
import { readAuthority } from '../../src/pki/cluster-keys.ts';
import { silentLog } from '../../src/system/log.ts';
import { localConfig, TestCluster } from '../support/cluster.ts';
import { machines } from '../support/machines.ts';

const cluster = new TestCluster(localConfig({ masters: 1, workers: 2 }));
const life = new AbortController();
const { signal } = life;
setMaxListeners(0, signal);
const dataDir = join(cluster.dir, 'state', 'control-plane');
let admin, connection, master, worker, neighbour;

beforeAll(async () => {
  await cluster.create();
  connection = await loadKubeconfig([cluster.kubeconfig]);
  admin = new Client(connection, { signal });
  const names = async (role) => (await machines(admin, role)).map(({ metadata }) => metadata.name);
  [[master], [worker, neighbour]] = [await names('master'), await names('worker')];
});
afterAll(() => {
  life.abort();
  return cluster.dispose();
});

const clientOf = (credentials) =>
  new Client({ server: connection.server, ca: connection.ca, ...credentials }, { signal });
const keysOf = (node) =>
  JSON.parse(readFileSync(join(cluster.dir, 'state', 'disks', node, 'kubelet-client.json'), 'utf8'));
const statusOf = (request) =>
  request.then(
    () => 200,
    ({ status }) => status,
  );

describe('an operator', () => {
  const operatorClient = (name) => new Client(asOperator(name)(connection), { signal });
  const dryRun = { query: { dryRun: 'All' }, body: {}, contentType: 'application/merge-patch+json' };
  const patch = (path) => (client) => client.request('PATCH', path(), dryRun);
  const ROLLING_OUT = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'cluster-version'];
  const RBAC = '/apis/rbac.authorization.k8s.io/v1';
  const MACHINES = `/apis/machine.openshift.io/v1beta1/namespaces/${MACHINE_NAMESPACE}/machines`;
  const remove = (path) => (client) => client.request('DELETE', path(), { body: { dryRun: ['All'] } });

  async function whoMay(request) {
    const { items } = await admin.list(api.ClusterOperators);
    const names = ['cluster-version', ...items.map(({ metadata }) => metadata.name)];
    const statuses = await Promise.all(names.map((name) => statusOf(request(operatorClient(name)))));
    return new Set(names.filter((_, index) => statuses[index] !== 403));
  }

  test.each([
    ['read all Secrets', (client) => client.list(api.Secrets), []],
    ["read the console's Secret", (client) => client.list(api.Secrets, { namespace: 'openshift-console' }), []],
    [
      'read join tokens',
      (client) => client.list(api.Secrets, { namespace: 'kube-system' }),
      ['machine-api', 'machine-approver'],
    ],
    ['start a pod', (client) => client.create(api.Pods, { metadata: { namespace: 'default', name: 'a' } }), []],
    [
      'evict a pod',
      (client) => client.request('POST', '/api/v1/namespaces/default/pods/none/eviction', { body: {} }),
      ['machine-api', 'machine-config'],
    ],
    [
      'change a Node',
      patch(() => `/api/v1/nodes/${worker}`),
      [...ROLLING_OUT, 'machine-api', 'machine-approver', 'machine-config'],
    ],
    ['delete a Node', remove(() => `/api/v1/nodes/${worker}`), ['machine-api']],
    ['delete a Machine', remove(() => `${MACHINES}/${worker}`), ['control-plane-machine-set', 'machine-api']],
    [
      'approve a CSR',
      (client) => client.update(api.Csrs, { metadata: { name: 'none' } }, 'approval'),
      ['machine-approver'],
    ],
    ['ask for an update', patch(() => '/apis/config.openshift.io/v1/clusterversions/version'), ['cluster-version']],
    [
      'speak for dns',
      (client) => client.update(api.ClusterOperators, { metadata: { name: 'dns' } }, 'status'),
      ['dns'],
    ],
    ["change an operator's role", patch(() => `${RBAC}/clusterroles/slipway:operator:cluster-version`), []],
    ['change who is an administrator', patch(() => `${RBAC}/clusterrolebindings/cluster-admin`), []],
    [
      "take the operators' Lease",
      patch(() => '/apis/coordination.k8s.io/v1/namespaces/openshift-cluster-version/leases/slipway-operator'),
      [],
    ],
  ])('may %s only if it declares that', async (_, request, allowed) => {
    expect(await whoMay(request)).toEqual(new Set(allowed));
  });

  test('that checks an update may read all that the check needs, and would not pass one on less', async () => {
    expect((await readWholeClusterState(operatorClient('cluster-version'))).nodes).toHaveLength(3);
    await expect(readWholeClusterState(operatorClient('dns'))).rejects.toThrow('pods: forbidden');
  });

  test('gets nothing through an informer that it shares with one that may read more', async () => {
    const cache = new Cache(admin, signal);
    const passes = [];
    const reader = (name) =>
      runController(
        {
          name,
          setup: (context) => {
            context.watch(context.cache.informer(api.Machines));
            return async () => void passes.push(name);
          },
        },
        { client: operatorClient(name), cache, log: silentLog, signal },
      );
    const [refused] = [reader('dns'), reader('machine-approver')];
    await expect
      .poll(refused.errors)
      .toEqual([expect.stringMatching(/cannot watch machines.*operator:dns" cannot list/)]);
    await expect.poll(() => passes).toEqual(Array(3).fill('machine-approver'));
  });

  test('whose role somebody widens gets its own back', async () => {
    const name = 'slipway:operator:dns';
    const { rules } = await admin.get(api.ClusterRoles, { name });
    await admin.patch(api.ClusterRoles, { name }, { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] });
    await expect.poll(async () => (await admin.get(api.ClusterRoles, { name })).rules).toEqual(rules);
  });
});

describe('on the API server', () => {
  async function ask(client, node, signerName, hosts) {
    const { request } = createRequest({ name: `system:node:${node}`, groups: ['system:nodes'], hosts });
    const usages = ['digital signature', hosts ? 'server auth' : 'client auth'];
    const spec = { signerName, usages, request: btoa(request) };
    return (await client.create(api.Csrs, { metadata: { name: '', generateName: 'ask-' }, spec })).metadata;
  }

  async function refusalOf(csr) {
    const refusal = async () => (await admin.get(api.Csrs, csr)).metadata.annotations?.[Annotation.refused];
    await expect.poll(refusal).toBeDefined();
    expect((await admin.get(api.Csrs, csr)).status).toEqual({});
    return refusal();
  }

  /** A Machine that has an instance and never joins, and a client that holds a token bound to it. */
  async function joiner(name, token, extra) {
    const [{ metadata }] = await machines(admin, 'worker');
    const spec = { providerSpec: { value: { kind: 'LocalProviderSpec', fault: 'never-joins' } } };
    const labels = { 'machine.openshift.io/cluster-api-cluster': 'test' };
    await admin.apply(api.Machines, { metadata: { namespace: metadata.namespace, name, labels }, spec });
    const secret = tokenSecret(token, name);
    await admin.create(api.Secrets, { ...secret, stringData: { ...secret.stringData, ...extra } });
    return clientOf({ headers: bearer(() => token) });
  }

  test('an anonymous client reads nothing, asks for nothing, and cannot pass for an operator', async () => {
    const anonymous = clientOf({});
    const pretender = new Client(asOperator('machine-api')({ server: connection.server, ca: connection.ca }), {
      signal,
    });
    const requests = [
      ...[api.Nodes, api.Secrets, api.ConfigMaps, api.Machines, api.ClusterVersions].map((kind) =>
        anonymous.list(kind),
      ),
      anonymous.text('/metrics'),
      ask(anonymous, 'new', Signer.kubeletClient),
      pretender.list(api.Machines),
    ];
    expect(new Set(await Promise.all(requests.map(statusOf)))).toEqual(new Set([403]));
  });

  test('a join token that has expired is not known', async () => {
    const late = await joiner('zz-late', 'late00.0123456789abcdef', { expiration: '2020-01-01T00:00:00Z' });
    const timely = await joiner('zz-timely', 'timely.0123456789abcdef');
    await expect.poll(() => statusOf(timely.text('/api'))).toBe(200);
    expect(await statusOf(ask(late, 'zz-late', Signer.kubeletClient))).toBe(401);
  });

  test("a join token gets its own Machine's certificate and no other, reads nothing, and ends with its Machine", async () => {
    const client = await joiner('zz-new', 'newnew.0123456789abcdef');
    await expect.poll(() => statusOf(client.text('/api'))).toBe(200);
    const own = await ask(client, 'zz-new', Signer.kubeletClient);
    await expect.poll(async () => (await admin.get(api.Csrs, own)).status.certificate).toBeDefined();
    expect(await refusalOf(await ask(client, master, Signer.kubeletClient))).toContain('not a name of Machine zz-new');
    expect(await statusOf(client.list(api.Nodes))).toBe(403);
    await admin.delete(api.Machines, { namespace: MACHINE_NAMESPACE, name: 'zz-new' });
    await expect
      .poll(() => admin.get(api.Secrets, { namespace: 'kube-system', name: 'bootstrap-token-newnew' }))
      .toBeUndefined();
  });

  test("a node's certificate does nothing for another node", async () => {
    const node = clientOf(keysOf(worker));
    const other = { name: neighbour };
    const requests = [
      node.patch(api.Nodes, other, { spec: { unschedulable: true } }),
      node.patch(api.Nodes, other, { status: { conditions: [] } }, 'status'),
      node.delete(api.Nodes, other),
      node.create(api.Nodes, { metadata: { name: 'invented' } }),
      node.patch(api.Leases, { ...other, namespace: NODE_LEASE_NAMESPACE }, { spec: { holderIdentity: worker } }),
      node.patch(api.Nodes, { name: worker }, { metadata: { labels: { 'node-role.kubernetes.io/master': '' } } }),
      node.patch(api.Machines, { name: worker, namespace: MACHINE_NAMESPACE }, { metadata: { labels: { a: 'b' } } }),
      node.list(api.Secrets, { namespace: 'kube-system' }),
      ask(node, master, Signer.kubeletClient),
      ask(node, neighbour, Signer.kubeletServing, [neighbour]),
    ];
    expect(await Promise.all(requests.map(statusOf))).toEqual(requests.map(() => 403));
    const ownNameAndMore = await ask(node, worker, Signer.kubeletServing, [worker, neighbour]);
    expect(await refusalOf(ownNameAndMore)).toContain(neighbour);
  });
});

describe("a master's agent", () => {
  // Its port is fixed, so it gets an address of its own on loopback.
  const address = `127.${randomInt(1, 255)}.${randomInt(256)}.${randomInt(2, 255)}`;
  const agentFor = (credentials) => new AgentClient({ ca: connection.ca, ...credentials }, signal);
  const subject = () => ({ name: `system:node:${master}`, groups: ['system:nodes', 'system:masters'] });
  beforeAll(() => {
    const config = { dataDir, address };
    return serveAgent(config, agentRoutes({ config, name: master }, signal), silentLog, signal);
  });

  test("gives a master the cluster's keys", async () => {
    expect((await agentFor(keysOf(master)).keys(address))['ca.crt']).toBe(connection.ca);
  });

  test.each([
    ['an anonymous client', async () => ({}), /needs a certificate/],
    [
      'a certificate from another authority',
      async () => issue(await createAuthority('other'), subject()),
      /needs a certificate/,
    ],
    ["a worker's certificate", async () => keysOf(worker), /is not a master|system:masters|is not an address of/],
    [
      "a master's expired certificate, away from its host",
      async () => issue(await readAuthority(join(dataDir, 'pki'), 'ca'), subject(), -1000),
      /is not current|no current certificate|is not an address of/,
    ],
  ])('gives nothing to %s', async (_, credentials, reason) => {
    const agent = agentFor(await credentials());
    await expect(agent.keys(address)).rejects.toThrow(reason);
    await expect(agent.status(address)).rejects.toThrow(reason);
    await expect(agent.renewal(address)).rejects.toThrow(reason);
    await expect(agent.saveSnapshot(address, join(cluster.root, 'snapshot'))).rejects.toThrow(reason);
  });
});
