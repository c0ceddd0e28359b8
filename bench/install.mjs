// The default install against its floor: a bare etcd and kube-apiserver, from their start until /readyz.
import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { Agent, request } from 'undici';
import { compare, ENTRY, sideBySide, timed } from './measure.mjs';

const RUNS = Number(process.env.RUNS ?? 5);
const slipway = (...args) => execa(process.execPath, [ENTRY, ...args]);

async function inScratch(work) {
  const dir = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  try {
    return await work(dir);
  } finally {
    await slipway('destroy', 'cluster', '--dir', dir).catch(() => undefined);
    rmSync(dir, { recursive: true, force: true });
  }
}

/** It borrows a cluster's P-256 certificate, so that the floor does not pay for making one. */
async function bareControlPlane({ binDir, ca, serving }, dir) {
  const port = 31_000 + Math.floor(Math.random() * 1000);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  writeFileSync(join(dir, 'sa.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  writeFileSync(join(dir, 'serving.pem'), serving);
  const etcd = `http://127.0.0.1:${port + 1}`;
  const start = (name, flags) => spawn(join(binDir, name), flags.join(' ').split(' '), { cwd: dir, stdio: 'ignore' });
  const dispatcher = new Agent({ connect: { ca } });
  const isReady = () =>
    request(`https://127.0.0.1:${port}/readyz`, { dispatcher }).then(
      async ({ statusCode, body }) => (await body.dump(), statusCode === 200),
      () => false,
    );
  const children = [];
  const seconds = await timed(async () => {
    children.push(
      start('etcd', [
        `--listen-client-urls=${etcd} --advertise-client-urls=${etcd}`,
        `--listen-peer-urls=http://127.0.0.1:${port + 2}`,
        '--heartbeat-interval=20 --election-timeout=100',
      ]),
      start('kube-apiserver', [
        `--etcd-servers=${etcd} --secure-port=${port} --bind-address=127.0.0.1 --advertise-address=127.0.0.1`,
        '--endpoint-reconciler-type=none --authorization-mode=Node,RBAC --service-cluster-ip-range=172.30.0.0/16',
        '--tls-cert-file=serving.pem --tls-private-key-file=serving.pem --service-account-issuer=https://bench',
        '--service-account-key-file=sa.key --service-account-signing-key-file=sa.key',
      ]),
    );
    while (!(await isReady())) {
      if (children.some(({ exitCode }) => exitCode !== null)) throw new Error('the bare control plane exited');
      await sleep(25);
    }
  }).finally(() => Promise.all(children.map((child) => child.kill('SIGKILL') && once(child, 'exit'))));
  await dispatcher.destroy();
  return seconds;
}

function procText(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    return '';
  }
}

/** Sums over the installer and every daemon. RSS counts Node's own code once for each of three processes; PSS once in all. */
function memoryOf(dir, installer) {
  const { clusterID } = JSON.parse(readFileSync(join(dir, 'state', 'cluster.json'), 'utf8'));
  const pids = [
    installer,
    ...readdirSync('/proc').filter((pid) => procText(pid, 'environ').includes(`SLIPWAY_DAEMON=${clusterID}`)),
  ];
  const rollups = pids.map((pid) => procText(pid, 'smaps_rollup'));
  const sum = (field) =>
    rollups.reduce((total, text) => total + Number(new RegExp(`^${field}: +(\\d+)`, 'm').exec(text)?.[1] ?? 0), 0);
  return { rss: (sum('Rss') * 1024) / 1e6, pss: (sum('Pss') * 1024) / 1e6 };
}

/** A run of its own, since sampling slows it. It also fills the cache of binaries. */
async function observeInstall(dir) {
  await slipway('create', 'manifests', '--dir', dir);
  const install = slipway('create', 'cluster', '--dir', dir);
  const samples = [];
  const sampler = setInterval(() => samples.push(memoryOf(dir, install.pid)), 200);
  await install.finally(() => clearInterval(sampler));
  await sleep(10_000);
  const pki = (file) => readFileSync(join(dir, 'state', 'control-plane', 'pki', file), 'utf8');
  const { binDir } = JSON.parse(readFileSync(join(dir, 'state', 'platform', 'platform.json'), 'utf8'));
  const peak = (field) => Math.max(...samples.map((sample) => sample[field]));
  return {
    binDir,
    ca: pki('ca.crt'),
    serving: pki('apiserver.pem'),
    peak: { rss: peak('rss'), pss: peak('pss') },
    settled: memoryOf(dir),
  };
}

export default async function install() {
  const observed = await inScratch(observeInstall);
  const ours = () => inScratch((dir) => timed(() => slipway('create', 'cluster', '--dir', dir)));
  const floor = () => inScratch((dir) => bareControlPlane(observed, dir));
  compare('default install', await sideBySide(RUNS, [ours, floor]), 'bare control plane', 3);
  for (const when of ['peak', 'settled']) {
    const { pss, rss } = observed[when];
    console.log(`memory, ${when}: ${pss.toFixed(0)} MB PSS, ${rss.toFixed(0)} MB summed RSS (target: under 700 MB)`);
  }
}
