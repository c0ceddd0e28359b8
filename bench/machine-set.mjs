// A MachineSet from 0 to each of SIZES and back, on a fresh API server with no controller manager. The provider answers
// at once, and a driver creates a Ready Node for each Machine that becomes Provisioned. The floor makes the five writes
// that each direction needs, and the Nodes, with no watches.
//
// SKIP=floor,down leaves those out, and VERBOSE=1 lists the writes.
// UPSTREAM_CRDS names a folder with OpenShift's CRDs, as *.crd.yaml. Without it, Slipway's are used.
// MACHINE_API_PEER names a program that runs machine-api-operator's machine, machineset and nodelink controllers against
// $KUBECONFIG, with 10 workers each, no rate limit, and an actuator that does nothing but set the providerID.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { load as loadYaml } from 'js-yaml';
import pMap from 'p-map';
import {
  IN_FLIGHT,
  installCrds,
  kit,
  load,
  namespace,
  processUsage,
  serverUsage,
  total,
  until,
  withApiServer,
  writesBetween,
} from './bare-cluster.mjs';
import { compare, ENTRY, timed } from './measure.mjs';
import { rawWrites, readyNode, template } from './raw-writes.mjs';

const { UPSTREAM_CRDS, MACHINE_API_PEER, SIZES = '100,1000', RUNS = 1, SKIP = '', VERBOSE } = process.env;
const { Machines, MachineSets, Nodes } = kit;
const TARGETS = { floor: 2.3, upstream: 0.5 };
const SET = { namespace, name: 'bench' };
/** Once one controller has answered, the others get this long to start. */
const START_UP_MS = 2000;

function crds() {
  if (!UPSTREAM_CRDS) return kit.customResourceDefinitions();
  const files = readdirSync(UPSTREAM_CRDS).filter((file) => file.endsWith('.crd.yaml'));
  return files.map((file) => loadYaml(readFileSync(join(UPSTREAM_CRDS, file), 'utf8')));
}

async function measured(client, pid, work) {
  const [server, own] = [await serverUsage(client), pid && processUsage(pid)];
  const seconds = await timed(work);
  const [serverAfter, ownAfter] = [await serverUsage(client), pid && processUsage(pid)];
  // The driver's writes are not the controllers'.
  const writes = writesBetween(server, serverAfter).filter(([key]) => !key.startsWith('POST nodes '));
  const controllers = pid && { cpu: ownAfter.cpu - own.cpu, peakMiB: ownAfter.peakMiB };
  return { seconds, writes, serverCpu: serverAfter.cpu - server.cpu, controllers };
}

/** Creates the Nodes, and keeps the names of the Machines that exist and of those that are Running. */
function drive(client, cache) {
  const [present, running] = [new Set(), new Set()];
  const booted = new Set();
  cache.informer(Machines, { namespace }).subscribe((machine, before) => {
    const { name } = (machine ?? before).metadata;
    if (!machine) return void present.delete(name);
    present.add(name);
    if (machine.status?.phase === 'Running' && machine.status.nodeRef) running.add(name);
    if (machine.status?.phase !== 'Provisioned' || booted.has(name)) return;
    booted.add(name);
    void client.create(Nodes, readyNode(name, machine.spec.providerID));
  });
  return { present, running };
}

async function* scaleWith(start, { client, kubeconfig }, size) {
  const life = new AbortController();
  const cache = new kit.Cache(client, life.signal);
  const child = start(kubeconfig);
  try {
    const { present, running } = drive(client, cache);
    const sets = cache.informer(MachineSets, { namespace });
    const status = () => sets.list()[0]?.status;
    const selector = { matchLabels: template.metadata.labels };
    await client.create(MachineSets, { metadata: SET, spec: { replicas: 0, selector, template } });
    await until(() => status()?.observedGeneration, 60);
    await sleep(START_UP_MS);
    const scale = (replicas, isDone) =>
      measured(client, child.pid, async () => {
        await client.patch(MachineSets, SET, { spec: { replicas } });
        await until(() => child.exitCode !== null || (isDone() && (status().readyReplicas ?? 0) === replicas));
        if (child.exitCode !== null) throw new Error(`the controllers ended with status ${child.exitCode}`);
      });
    yield ['up', await scale(size, () => running.size === size)];
    yield ['down', await scale(0, () => present.size === 0)];
  } finally {
    life.abort();
    child.kill();
    await child;
  }
}

const QUIET = { reject: false, stdout: 'ignore', stderr: 'inherit' };
const slipway = (kubeconfig) =>
  execa(process.execPath, [ENTRY, 'operator', '--only', 'machine-api', '--kubeconfig', kubeconfig], QUIET);
const upstream = (KUBECONFIG) => execa(MACHINE_API_PEER, { ...QUIET, env: { KUBECONFIG } });

async function* floor({ client }, size) {
  const raw = rawWrites(client);
  const names = Array.from({ length: size }, (_, index) => `bench-${index}`);
  const forEach = (work) => measured(client, undefined, () => pMap(names, work, IN_FLIGHT));
  yield ['up', await forEach(async (name) => raw.link(await raw.provision(name)))];
  yield ['down', await forEach((name) => raw.remove(name))];
}

const CONTENDERS = Object.entries({
  slipway: (server, size) => scaleWith(slipway, server, size),
  floor,
  ...(MACHINE_API_PEER && { upstream: (server, size) => scaleWith(upstream, server, size) }),
}).filter(([name]) => !SKIP.includes(name));

const workOf = (direction, size) => (direction === 'up' ? `0 to ${size} machines` : `${size} machines to 0`);

function describe(title, size, { seconds, writes, serverCpu, controllers }) {
  const each = (cpu) => `${((cpu * 1000) / size).toFixed(1)} ms`;
  const own = controllers ? `, controllers ${each(controllers.cpu)}; peak ${controllers.peakMiB} MiB` : '';
  const count = (total(writes) / size).toFixed(2);
  console.log(
    `  ${title}: ${seconds.toFixed(2)} s; a machine: ${count} writes, API server ${each(serverCpu)}${own}; ${load()}`,
  );
  if (VERBOSE) console.log(`    ${writes.map((entry) => entry.join(': ')).join(', ')}`);
}

/** Gives a function for the median time of a contender in a direction. Each run has its own server, and they take turns. */
async function timesAt(size) {
  const runs = [];
  for (let round = 0; round < Number(RUNS); round++) {
    for (const [name, contender] of CONTENDERS) {
      await withApiServer(async (server) => {
        await installCrds(server.client, crds());
        for await (const [direction, result] of contender(server, size)) {
          describe(`${name}, ${workOf(direction, size)}`, size, result);
          runs.push({ name, direction, seconds: result.seconds });
          if (SKIP.includes('down')) break;
        }
      });
    }
  }
  return (name, direction) => {
    const own = runs.filter((run) => run.name === name && run.direction === direction);
    return own.sort((a, b) => a.seconds - b.seconds)[own.length >> 1]?.seconds;
  };
}

export default async function machineSet() {
  let first;
  for (const size of SIZES.split(',').map(Number)) {
    const median = await timesAt(size);
    for (const direction of ['up', 'down']) {
      for (const [peer, target] of Object.entries(TARGETS)) {
        const times = [median('slipway', direction), median(peer, direction)];
        if (times[1]) compare(workOf(direction, size), times, peer, target);
      }
    }
    const each = median('slipway', 'up') / size;
    first ??= { size, each };
    const growth = (each / first.each).toFixed(2);
    if (size !== first.size)
      console.log(`time for each of ${size} machines: ${growth} of that at ${first.size} (target 1.25)`);
  }
}
