import { spawn } from 'node:child_process';
import { join } from 'node:path';
import pMap from 'p-map';
import { expect, onTestFinished, test } from 'vitest';
import { findCondition } from '../../src/api/conditions.ts';
import { Deployments, Namespaces, Nodes, Pods, ServiceAccounts } from '../../src/api/resources.ts';
import { readClusterState } from '../../src/evidence/preflight/read-state.ts';
import { findMisfits } from '../../src/health/preflight/placement.ts';
import { obtainBinaries } from '../../src/release/binaries.ts';
import { DEFAULT_RELEASE, findRelease } from '../../src/release/releases.ts';
import { silentLog } from '../../src/system/log.ts';
import { startApiServer } from '../support/api-server.ts';
import { scenarios } from '../support/placement.ts';

async function setUp(client, { namespace, nodes, residents, deployment }) {
  await client.create(Namespaces, { metadata: { name: namespace } });
  await client.create(ServiceAccounts, { metadata: { namespace, name: 'default' } });
  for (const node of nodes) {
    await client.create(Nodes, node);
    // The API server taints a new node as not ready, and no controller runs here to undo that.
    await client.patch(Nodes, node.metadata, { spec: { taints: node.spec.taints ?? null } });
  }
  for (const pod of residents) await client.create(Pods, pod);
  await client.create(Deployments, deployment);
}

async function createReplicas(client, { namespace, deployment: { spec } }) {
  for (let index = 0; index < spec.replicas; index++) {
    const metadata = { ...spec.template.metadata, namespace, name: `replica-${index}` };
    await client.create(Pods, { metadata, spec: spec.template.spec });
  }
}

async function startScheduler(kubeconfig) {
  const { dir } = await obtainBinaries(findRelease(DEFAULT_RELEASE), {
    log: silentLog,
    signal: AbortSignal.timeout(60_000),
  });
  const flags = [`--kubeconfig=${kubeconfig}`, '--secure-port=0', '--leader-elect=false', '--kube-api-qps=500'];
  const scheduler = spawn(join(dir, 'kube-scheduler'), flags, { stdio: 'ignore' });
  onTestFinished(() => void scheduler.kill('SIGKILL'));
}

/** A pod for which others are being evicted has its node, though the scheduler may take minutes to come back to it. */
function hasNode({ spec, status }) {
  return Boolean(spec.nodeName ?? status.nominatedNodeName);
}

function isDecided(pod) {
  return hasNode(pod) || findCondition(pod.status.conditions, 'PodScheduled')?.reason === 'Unschedulable';
}

test('preflight places as many replicas as the real scheduler does', async () => {
  const server = await startApiServer();
  onTestFinished(() => server.stop());
  const { client } = server;
  const all = scenarios(Number(process.env.SEED ?? 1), 150);
  await pMap(all, (scenario) => setUp(client, scenario), { concurrency: 16 });

  const { workloads, nodes, pods, snapshot } = await readClusterState(client);
  expect(snapshot.unchecked).toEqual([]);
  const misfits = findMisfits(workloads, nodes, pods);
  const predicted = Object.fromEntries([
    ...workloads.map(({ namespace, replicas }) => [namespace, replicas]),
    ...misfits.map(({ workload, placed }) => [workload.namespace, placed]),
  ]);
  const obstacles = new Set(misfits.map(({ obstacle }) => obstacle));
  expect(obstacles.size).toBeGreaterThanOrEqual(5);
  expect(misfits.length).toBeLessThan(all.length * 0.7);

  await pMap(all, (scenario) => createReplicas(client, scenario), { concurrency: 16 });
  await startScheduler(server.kubeconfig);
  let replicas = [];
  const undecided = async () => {
    replicas = (await client.list(Pods, { labelSelector: 'of=workload' })).items;
    return replicas.filter((pod) => !isDecided(pod)).map(({ metadata, status }) => [metadata.namespace, status]);
  };
  await expect.poll(undecided, { interval: 1000, timeout: 120_000 }).toEqual([]);
  const bound = (namespace) => replicas.filter((pod) => pod.metadata.namespace === namespace && hasNode(pod));
  expect(predicted).toEqual(Object.fromEntries(all.map(({ namespace }) => [namespace, bound(namespace).length])));
});
