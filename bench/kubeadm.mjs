// Installs and upgrades a master and two workers with Slipway and with kubeadm, on the same kind of hosts. It needs root.
//   KUBEADM_OLD, KUBEADM_NEW   the kubeadm binaries of 1.33.4 and 1.34.3
//   KUBECTL                    a kubectl for those versions
//   RUNS, UPGRADE_RUNS         how often each contender installs 1.33.4 (3), and how many of those go on to 1.34.3 (1)
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { kubeadmRelease } from './kubeadm/images.mjs';
import { Kubeadm } from './kubeadm/peer.mjs';
import { SlipwayLocal, SlipwayOverSsh } from './kubeadm/slipway.mjs';
import { compare, median, timed } from './measure.mjs';

const [OLD, NEW] = ['1.33.4', '1.34.3'];
const TARGET = 0.5;
const { KUBEADM_OLD, KUBEADM_NEW, KUBECTL, RUNS = 3, UPGRADE_RUNS = 1 } = process.env;
const DEADLINE = 600_000;
const INTERRUPTS = ['SIGINT', 'SIGTERM'];

async function onFreshHosts(cluster, work) {
  const end = new AbortController();
  const deadline = setTimeout(() => end.abort(), DEADLINE);
  // The hosts would outlive this process.
  const interrupt = () => end.abort();
  for (const name of INTERRUPTS) process.on(name, interrupt);
  try {
    await cluster.boot();
    return await Promise.race([work(end.signal), once(end.signal, 'abort').then(() => end.signal.throwIfAborted())]);
  } finally {
    clearTimeout(deadline);
    end.abort();
    await cluster.dispose();
    for (const name of INTERRUPTS) process.off(name, interrupt);
  }
}

/** What was written before is not flushed on the next clock. */
const flush = () => execa('sync', ['--file-system', tmpdir()]);

/**
 * An install's clock stops when every Node is Ready. Slipway's command goes on until DNS and the console work too.
 * An upgrade's stops when the commands have ended, every Node is Ready on the new version, and every replica serves.
 */
function round(cluster, upgrades) {
  const say = (text) => console.log(`  ${cluster.title}: ${text}, load average ${loadavg()[0].toFixed(1)}`);
  return onFreshHosts(cluster, async (signal) => {
    await flush();
    const [ready, ended] = await Promise.all([
      timed(() => cluster.untilReady(OLD, signal)),
      timed(() => cluster.install(OLD)),
    ]);
    say(`Ready in ${ready.toFixed(1)} s, commands ended in ${ended.toFixed(1)} s`);
    if (!upgrades) return { ready };
    await cluster.deployWorkload();
    await flush();
    const upgraded = await timed(async () => {
      await cluster.upgrade(NEW, signal);
      await cluster.untilReady(NEW, signal);
      await cluster.untilServing();
    });
    say(`upgraded in ${upgraded.toFixed(1)} s`);
    return { ready, upgraded };
  });
}

async function race(releases) {
  const [overSsh, local, peer] = [[], [], []];
  for (let run = 0; run < RUNS; run++) {
    overSsh.push(await round(new SlipwayOverSsh(), run < UPGRADE_RUNS));
    peer.push(await round(new Kubeadm(releases), run < UPGRADE_RUNS));
    local.push(await round(new SlipwayLocal(), false));
  }
  const report = (work, ours, key) => {
    const medians = [ours, peer].map((rounds) => median(rounds.flatMap((times) => times[key] ?? [])));
    if (medians[0] !== undefined) compare(work, medians, 'kubeadm', TARGET);
  };
  report('install over ssh, until every Node is Ready', overSsh, 'ready');
  report('the same on local real nodes, which need no copy', local, 'ready');
  report('upgrade over ssh, with drains', overSsh, 'upgraded');
}

export default async function kubeadm() {
  if (process.getuid() !== 0 || !KUBEADM_OLD || !KUBEADM_NEW || !KUBECTL)
    return console.log('kubeadm: not measured, since it needs root, KUBEADM_OLD, KUBEADM_NEW and KUBECTL');
  const folder = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  try {
    await race({
      [OLD]: await kubeadmRelease(OLD, resolve(KUBEADM_OLD), folder),
      [NEW]: await kubeadmRelease(NEW, resolve(KUBEADM_NEW), folder),
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
