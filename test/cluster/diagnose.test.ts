import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  ClusterRoleBindings,
  ClusterRoles,
  ConfigMaps,
  Namespaces,
  Nodes,
  Pods,
  Secrets,
  ServiceAccounts,
} from '../../src/api/resources.ts';
import { readCluster } from '../../src/evidence/live/read-cluster.ts';
import { bearer } from '../../src/kube/connection.ts';
import { startApiServer } from '../support/api-server.ts';
import { scratch, slipwayJson } from '../support/cli.ts';
import { localConfig, testCluster } from '../support/cluster.ts';
import { RecordingSink, recorded } from '../support/evidence.ts';
import { answerOf, FAULTS } from '../support/faults.ts';

async function gathered(...target) {
  const { exitCode, report } = await slipwayJson(['gather', ...target, '--dest', scratch()]);
  expect(exitCode).toBe(0);
  return report.archive;
}

async function bothWays({ dir }) {
  const live = await slipwayJson(['diagnose', '--dir', dir]);
  const saved = await slipwayJson(['diagnose', await gathered('--dir', dir)]);
  return { live: answerOf(live.report), saved: answerOf(saved.report) };
}

test.each(FAULTS)('%s is diagnosed the same way live and from gather', async (_, start) => {
  const { cluster, ...expected } = await start();
  const { live, saved } = await bothWays(cluster);
  expect(live).toMatchObject({ ...expected, unchecked: [] });
  expect(saved).toEqual(live);
});

test('so is a cluster that is stopped', async () => {
  const cluster = testCluster(localConfig({ masters: 1, workers: 1 }));
  await cluster.create();
  await cluster.run('stop');
  const stopped = await bothWays(cluster);
  expect(stopped.live).toMatchObject({ verdict: 'needs-action', causes: [{ code: 'ApiUnreachable' }] });
  expect(stopped.saved).toEqual(stopped.live);
});

describe('on a bare API server', () => {
  const namespace = 'openshift-test';
  let server;

  async function read(connection) {
    const sink = new RecordingSink();
    await readCluster(connection, sink);
    return sink;
  }

  beforeAll(async () => {
    server = await startApiServer();
    const { client } = server;
    await client.create(Nodes, { metadata: { name: 'a' } });
    for (const name of [namespace, 'shop']) await client.create(Namespaces, { metadata: { name } });
    await client.create(ServiceAccounts, { metadata: { name: 'default', namespace } });
    await client.create(ClusterRoles, {
      metadata: { name: 'nodes' },
      rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['list'] }],
    });
    await client.create(ClusterRoleBindings, {
      metadata: { name: 'nodes' },
      roleRef: { kind: 'ClusterRole', name: 'nodes' },
      subjects: [{ kind: 'User', name: 'viewer' }],
    });
  });
  afterAll(() => server.stop());

  test('kinds that the server lacks are no error', async () => {
    const sink = await read(server.connection);
    expect([sink.names, sink.losses, sink.outage]).toEqual([['a'], [], undefined]);
    expect([sink.kinds.has('Node'), sink.kinds.has('Machine')]).toEqual([true, false]);
  });

  test('what is forbidden is unchecked, live and from gather', async () => {
    const viewer = await server.connect('viewer');
    const live = await read(viewer);
    expect([live.names, live.kinds]).toEqual([['a'], new Set(['Node'])]);
    expect(live.losses).toEqual(
      expect.arrayContaining(['pods: forbidden', 'machines in openshift-machine-api: forbidden']),
    );
    const saved = await recorded(await gathered('--kubeconfig', server.kubeconfigFor(viewer, 'viewer')));
    expect([saved.names, saved.kinds]).toEqual([live.names, live.kinds]);
    expect(saved.losses).toEqual(expect.arrayContaining(live.losses));
  });

  test.each([
    ['an unknown token', bearer(() => 'unknown')],
    ['no credentials', undefined],
  ])('%s makes the server unreachable', async (_, headers) => {
    const { server: address, ca } = server.connection;
    expect((await read({ server: address, ca, headers })).outage.reason).toMatch(/refuses the credentials/);
  });

  test("gather leaves out secrets and users' namespaces, and records a log that it cannot get", async () => {
    const { client } = server;
    const metadata = { name: 'thing', namespace };
    await client.create(Secrets, { metadata, stringData: { plain: 'hunter' } });
    await client.create(ConfigMaps, { metadata, data: { 'app.yaml': 'colour: mauve\npassword: hunter\n' } });
    await client.create(ConfigMaps, { metadata: { name: 'own', namespace: 'shop' }, data: { plain: 'hunter' } });
    const container = { name: 'main', image: 'none', env: [{ name: 'API_TOKEN', value: 'hunter' }] };
    await client.create(Pods, { metadata, spec: { nodeName: 'a', containers: [container] } });
    const running = { name: 'main', state: { running: {} }, ready: true, restartCount: 0, image: 'none', imageID: '' };
    await client.patch(Pods, metadata, { status: { phase: 'Running', containerStatuses: [running] } }, 'status');

    const archive = await gathered('--kubeconfig', server.kubeconfig);
    const content = gunzipSync(readFileSync(archive)).toString();
    expect(['API_TOKEN', 'mauve', 'hunter', btoa('hunter')].filter((word) => content.includes(word))).toEqual([
      'API_TOKEN',
      'mauve',
    ]);
    expect((await recorded(archive)).losses).toEqual(['logs of pods on a: the node is not Ready']);
  });
});
