// What a settled simulated cluster of WORKERS workers does in QUIET_SECONDS: its writes, and its processes' share of a core.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { kit, load, processUsage, serverUsage, total, writesBetween } from './bare-cluster.mjs';
import { ENTRY, timed } from './measure.mjs';

const slipway = (...args) => execa(process.execPath, [ENTRY, ...args]);

/** Long enough for the last tokens to end and the last counts to be written. */
const SETTLING_MS = 15_000;

const configOf = (replicas) => ({
  apiVersion: 'v1',
  metadata: { name: 'bench' },
  baseDomain: 'example.test',
  compute: [{ name: 'worker', replicas }],
  platform: { local: {} },
});

export async function withCluster(workers, work) {
  const dir = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  const life = new AbortController();
  try {
    writeFileSync(join(dir, 'install-config.yaml'), JSON.stringify(configOf(workers)));
    const seconds = await timed(() => slipway('create', 'cluster', '--dir', dir));
    const { signal } = life;
    const client = new kit.Client(await kit.loadKubeconfig([join(dir, 'auth', 'kubeconfig')]), { signal });
    const cluster = new kit.ClusterDirectory(dir);
    const daemons = [...kit.findDaemons(cluster.owner(await cluster.launched()))];
    const processes = () => Object.fromEntries(daemons.map(([name, { pid }]) => [name, processUsage(pid)]));
    await work({ seconds, client, signal, processes });
  } finally {
    life.abort();
    await slipway('destroy', 'cluster', '--dir', dir);
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Throws if any Node is not Ready at any moment. */
export async function watchIdle({ client, signal, processes }, seconds) {
  const unready = new Set();
  const nodes = new kit.Cache(client, signal).informer(kit.Nodes);
  nodes.subscribe((node, before) => {
    if (!kit.isTrue(node?.status.conditions, 'Ready')) unready.add((node ?? before).metadata.name);
  });
  await sleep(SETTLING_MS);
  const [server, before] = [await serverUsage(client), processes()];
  await sleep(seconds * 1000);
  const shares = Object.entries(processes()).map(
    ([name, { cpu }]) => `${name} ${(((cpu - before[name].cpu) / seconds) * 100).toFixed(2)}%`,
  );
  const writes = writesBetween(server, await serverUsage(client));
  const listed = writes.map((entry) => `; ${entry.join(': ')}`).join('');
  console.log(
    `${nodes.list().length} nodes for ${seconds} s: ${total(writes)} writes but to Leases (target 0)${listed}`,
  );
  console.log(`  of a core: ${shares.join(', ')} (target for the operator: under 1%); ${load()}`);
  if (unready.size > 0) throw new Error(`${unready.size} nodes were not always Ready, such as ${[...unready][0]}`);
}

export default async function idle() {
  const { WORKERS = 3, QUIET_SECONDS = 120 } = process.env;
  await withCluster(Number(WORKERS), (cluster) => watchIdle(cluster, Number(QUIET_SECONDS)));
}
