// A simulated install with WORKERS workers against its floor: a bare etcd and API server, from their start until they
// have taken the writes of as many joins. The cluster is then watched for QUIET_SECONDS.
import pMap from 'p-map';
import { IN_FLIGHT, installCrds, kit, load, serverUsage, total, writesBetween } from './bare-cluster.mjs';
import { watchIdle, withCluster } from './idle.mjs';
import { compare, timed } from './measure.mjs';
import { rawJoin } from './raw-writes.mjs';

const WORKERS = Number(process.env.WORKERS ?? 1000);
const MACHINES = WORKERS + 3;

/** The wait for its new kinds is left off the clock. */
async function floor() {
  let server;
  const start = await timed(async () => {
    server = await kit.startApiServer();
  });
  try {
    const { client, connection } = server;
    await installCrds(client, kit.customResourceDefinitions());
    const join = rawJoin(client, connection.cert);
    const names = Array.from({ length: MACHINES }, (_, index) => `bench-${index}`);
    const seconds = start + (await timed(() => pMap(names, join, IN_FLIGHT)));
    return { seconds, cpu: (await serverUsage(client)).cpu };
  } finally {
    await server.stop();
  }
}

export default async function largeInstall() {
  const raw = await floor();
  await withCluster(WORKERS, async (cluster) => {
    const { seconds, client, processes } = cluster;
    const used = Object.entries(processes()).map(([name, { cpu, peakMiB }]) => `${name} ${cpu} s, ${peakMiB} MiB`);
    const writes = writesBetween(undefined, await serverUsage(client));
    compare(`install with ${WORKERS} workers`, [seconds, raw.seconds], 'raw writes', 2);
    console.log(`  ${(MACHINES / seconds).toFixed(1)} nodes a second (aim 40); ${load()}`);
    console.log(`  ${(total(writes) / MACHINES).toFixed(1)} writes a machine but for Leases (the floor makes 16)`);
    console.log(`  processor time and peak memory: ${used.join('; ')}; the floor's API server ${raw.cpu} s`);
    if (process.env.VERBOSE) console.log(`  ${writes.map((entry) => entry.join(': ')).join(', ')}`);
    await watchIdle(cluster, Number(process.env.QUIET_SECONDS ?? 600));
  });
}
