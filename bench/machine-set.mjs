// A MachineSet from 0 to each of SIZES and back, on a fresh API server with no controller manager. The provider answers
// at once, and a driver creates a Ready Node for each Machine that becomes Provisioned. The floor makes the five writes
// that each direction needs, and the Nodes, with no watches.
//
// NO_FLOOR=1 leaves the floor out, and VERBOSE=1 lists the writes.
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

const { UPSTREAM_CRDS, MACHINE_API_PEER, SIZES = '100,1000', RUNS = 1, NO_FLOOR, VERBOSE } = process.env;
const { Machines, MachineSets, Nodes } = kit;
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
  return { seconds, writes, serverCpu: serverAfter.cpu - server.cpu, controllers, load: load() };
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

async function scaleWith(start, { client, kubeconfig }, size) {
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
        await until(() => isDone() && (status().readyReplicas ?? 0) === replicas);
      });
    return { up: await scale(size, () => running.size === size), down: await scale(0, () => present.size === 0) };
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

async function floor({ client }, size) {
  const raw = rawWrites(client);
  const names = Array.from({ length: size }, (_, index) => `bench-${index}`);
  const forEach = (work) => measured(client, undefined, () => pMap(names, work, IN_FLIGHT));
  return {
    up: await forEach(async (name) => raw.link(await raw.provision(name))),
    down: await forEach((name) => raw.remove(name)),
  };
}

const CONTENDERS = {
  slipway: (server, size) => scaleWith(slipway, server, size),
  ...(!NO_FLOOR && { floor }),
  ...(MACHINE_API_PEER && { upstream: (server, size) => scaleWith(upstream, server, size) }),
};

function describe(name, size, { seconds, writes, serverCpu, controllers, load }) {
  const each = (cpu) => `${((cpu * 1000) / size).toFixed(1)} ms`;
  const own = controllers ? `, controllers ${each(controllers.cpu)}; peak ${controllers.peakMiB} MiB` : '';
  const count = (total(writes) / size).toFixed(2);
  console.log(
    `  ${name}: ${seconds.toFixed(2)} s; a machine: ${count} writes, API server ${each(serverCpu)}${own}; ${load}`,
  );
  if (VERBOSE) console.log(`    ${writes.map((entry) => entry.join(': ')).join(', ')}`);
}

/** Every contender's runs, each on a server of its own. They take turns. */
async function runsAt(size) {
  const runs = Object.fromEntries(Object.keys(CONTENDERS).map((name) => [name, []]));
  for (let round = 0; round < Number(RUNS); round++) {
    for (const [name, contender] of Object.entries(CONTENDERS)) {
      await withApiServer(async (server) => {
        await installCrds(server.client, crds());
        runs[name].push(await contender(server, size));
      });
    }
  }
  return runs;
}

export default async function machineSet() {
  let first;
  for (const size of SIZES.split(',').map(Number)) {
    const runs = await runsAt(size);
    const median = (name, direction) =>
      runs[name]?.map((run) => run[direction]).sort((a, b) => a.seconds - b.seconds)[runs[name].length >> 1];
    for (const [direction, work] of Object.entries({ up: `0 to ${size} machines`, down: `${size} machines to 0` })) {
      const against = (peer) => [median('slipway', direction).seconds, median(peer, direction).seconds];
      if (runs.floor) compare(work, against('floor'), 'raw writes', 2.3);
      if (runs.upstream) compare(work, against('upstream'), 'upstream', 0.5);
      for (const name of Object.keys(runs)) describe(`${name}, ${work}`, size, median(name, direction));
    }
    const each = median('slipway', 'up').seconds / size;
    first ??= { size, each };
    if (size !== first.size)
      console.log(
        `time for each of ${size} machines: ${(each / first.each).toFixed(2)} of that at ${first.size} (target 1.25)`,
      );
  }
}
