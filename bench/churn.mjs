// The operators' memory while machines come and go, on a simulated cluster.
// MINUTES sets how long, an hour by default, and STEP the seconds from one change to the next.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { load } from 'js-yaml';
import { Pool } from 'undici';
import { ENTRY } from './measure.mjs';

const MINUTE = 60_000;
const DURATION = Number(process.env.MINUTES ?? 60) * MINUTE;
const STEP = Number(process.env.STEP ?? 15) * 1000;
const SCRAPES_A_STEP = 5;
/** The first is left out of the slope: in it code is compiled, and the heap finds its size. */
const WINDOWS = 6;
const MACHINE_API = '/apis/machine.openshift.io/v1beta1/namespaces/openshift-machine-api';
const MEMORY = { heap: 'nodejs_heap_size_used_bytes', RSS: 'process_resident_memory_bytes' };

const slipway = (...args) => execa(process.execPath, [ENTRY, ...args]);

function machineApi(dir) {
  const { clusters, users } = load(readFileSync(join(dir, 'auth', 'kubeconfig'), 'utf8'));
  const settings = { ...clusters[0].cluster, ...users[0].user };
  const [ca, cert, key] = ['certificate-authority', 'client-certificate', 'client-key'].map((name) =>
    atob(settings[`${name}-data`]),
  );
  const pool = new Pool(settings.server, { connect: { ca, cert, key } });
  return async (method, path, patch) => {
    const headers = patch && { 'content-type': 'application/merge-patch+json' };
    const answer = await pool.request({ method, path: MACHINE_API + path, headers, body: JSON.stringify(patch) });
    if (answer.statusCode >= 300) throw new Error(`${method} ${path}: ${await answer.body.text()}`);
    return answer.body.json();
  };
}

/** Scales up, replaces a worker and scales down, for ever. Every tenth time, it replaces a master. */
async function* steps(api, seen) {
  const [{ metadata: set }] = (await api('GET', '/machinesets')).items;
  async function settled(workers) {
    for (const deadline = Date.now() + 5 * MINUTE; Date.now() < deadline; await sleep(1000)) {
      const { items } = await api('GET', '/machines');
      for (const { metadata } of items) seen.add(metadata.uid);
      const running = items.filter(
        ({ metadata, status }) => status?.phase === 'Running' && !metadata.deletionTimestamp,
      );
      if (running.length === items.length && items.length === 3 + workers) return items;
    }
    throw new Error(`the cluster did not settle at ${workers} workers`);
  }
  async function scale(replicas) {
    await api('PATCH', `/machinesets/${set.name}`, { spec: { replicas } });
    return settled(replicas);
  }
  for (let round = 1; ; round++) {
    const machines = await scale(6);
    yield;
    const role = round % 10 === 0 ? 'master' : 'worker';
    await api('DELETE', `/machines/${machines.find(({ metadata }) => metadata.name.includes(role)).metadata.name}`);
    await settled(6);
    yield;
    await scale(3);
    yield;
  }
}

async function scrape(dir) {
  const [{ targets }] = JSON.parse(readFileSync(join(dir, 'state', 'control-plane', 'metrics-targets.json'), 'utf8'));
  const text = await (await fetch(`http://${targets[0]}/metrics`)).text();
  return (name) => Number(new RegExp(`^${name} (.+)`, 'm').exec(text)[1]);
}

async function scrapeForAStep(dir) {
  const samples = [];
  while (samples.length < SCRAPES_A_STEP) samples.push(await sleep(STEP / SCRAPES_A_STEP).then(() => scrape(dir)));
  return samples;
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** By least squares, for each step from one value to the next. */
function slopeOf(values) {
  const offsets = values.map((_, index) => index - (values.length - 1) / 2);
  return mean(values.map((value, index) => value * offsets[index])) / mean(offsets.map((offset) => offset ** 2));
}

async function measure(dir) {
  const seen = new Set();
  const churn = steps(machineApi(dir), seen);
  const started = (await scrape(dir))('process_start_time_seconds');
  // A window's lowest reading is the nearest that a scrape gets to the memory that is left after a collection.
  const lows = Object.fromEntries(Object.keys(MEMORY).map((name) => [name, []]));
  for (let window = 1; window <= WINDOWS; window++) {
    const samples = [];
    for (const end = Date.now() + DURATION / WINDOWS; Date.now() < end; ) {
      const [, scraped] = await Promise.all([churn.next(), scrapeForAStep(dir)]);
      samples.push(...scraped);
    }
    const last = samples.at(-1);
    if (last('process_start_time_seconds') !== started) throw new Error('the operators were restarted');
    const readings = Object.entries(MEMORY).map(([name, metric]) => {
      const megabytes = samples.map((sample) => sample(metric) / 1e6);
      lows[name].push(Math.min(...megabytes));
      return `${name} ${Math.min(...megabytes).toFixed(1)} to ${Math.max(...megabytes).toFixed(1)} MB`;
    });
    const handles = last('nodejs_active_resources_total');
    console.log(`churn ${window}/${WINDOWS}: ${seen.size} machines, ${readings.join(', ')}, ${handles} handles`);
  }
  for (const [name, values] of Object.entries(lows)) {
    const hourly = (slopeOf(values.slice(1)) * WINDOWS * 60 * MINUTE) / DURATION;
    console.log(`churn: the operators' ${name} changes by ${hourly.toFixed(2)} MB an hour`);
  }
}

export default async function churn() {
  const dir = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  try {
    await slipway('create', 'cluster', '--dir', dir);
    await measure(dir);
  } finally {
    await slipway('destroy', 'cluster', '--dir', dir);
    rmSync(dir, { recursive: true, force: true });
  }
}
