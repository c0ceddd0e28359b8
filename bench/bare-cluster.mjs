// What the scale benchmarks share: a fresh etcd and API server, and the gauges that they read.
import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { importSources } from './sources.mjs';

const SOURCES = [
  'src/api/conditions.ts',
  'src/api/crds.ts',
  'src/api/resources.ts',
  'src/install/directory.ts',
  'src/kube/cache.ts',
  'src/kube/client.ts',
  'src/kube/kubeconfig.ts',
  'src/pki/write-request.ts',
  'src/system/processes.ts',
  'test/support/api-server.ts',
  'test/support/server-usage.ts',
  'test/support/captures.ts',
  'test/support/ci-runs.ts',
  'test/support/cluster-objects.ts',
];

/** The project's own client and test server. */
export const kit = await importSources('scale', SOURCES);

export const namespace = 'openshift-machine-api';
export const IN_FLIGHT = { concurrency: 32 };

/** The server holds each create for two seconds during a kind's first five. */
const NEW_KIND_MS = 5500;

export async function installCrds(client, crds) {
  await client.create(kit.Namespaces, { metadata: { name: namespace } });
  await Promise.all(crds.map((crd) => client.create(kit.Crds, crd)));
  await sleep(NEW_KIND_MS);
  await Promise.all([client.list(kit.Machines), client.list(kit.MachineSets)]);
}

export async function withApiServer(work) {
  const server = await kit.startApiServer();
  try {
    return await work(server);
  } finally {
    await server.stop();
  }
}

export async function until(isDone, seconds = 600) {
  const deadline = Date.now() + seconds * 1000;
  while (!isDone()) {
    if (Date.now() > deadline) throw new Error(`the work was not done in ${seconds} s`);
    await sleep(10);
  }
}

export const { serverUsage, writesBetween } = kit;
export const total = (writes) => writes.reduce((sum, [, count]) => sum + count, 0);

export function processUsage(pid) {
  const ticks = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ')[1].split(' ').slice(11, 13);
  const peak = /^VmHWM:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))[1];
  return { cpu: (Number(ticks[0]) + Number(ticks[1])) / 100, peakMiB: Math.round(peak / 1024) };
}

export const load = () => `load ${loadavg()[0].toFixed(1)}`;
