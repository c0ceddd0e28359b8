// Starts and stops the test bed. There is one for each checkout.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { findDaemons, startDaemon, stopDaemon } from '../../../src/system/processes.ts';
import { pause } from '../../../src/system/waiting.ts';

const SOURCE = resolve('test/openstack/bed');
const CACHE = resolve('.cache/openstack');
const STATE = join(CACHE, 'bed.json');
const LOG = join(CACHE, 'bed.log');
const PACKAGES = ['keystone', 'placement', 'glance', 'neutron', 'nova'].map((name) => `python3-${name}`);

const running = () => findDaemons(CACHE).get('bed');

/** The running bed's folder, network namespace, loopback ports and clouds.yaml. */
export function bedState() {
  return JSON.parse(readFileSync(STATE, 'utf8'));
}

/** The schemas are kept for as long as the packages stay the same. */
async function schemaFolder() {
  const { stdout, failed, stderr } = await execa('dpkg-query', ['--show', ...PACKAGES], { reject: false });
  if (failed) throw new Error(`the test bed needs Debian's ${PACKAGES.join(' ')}: ${stderr}`);
  const folder = join(CACHE, `schemas-${createHash('sha256').update(stdout).digest('hex').slice(0, 12)}`);
  mkdirSync(folder, { recursive: true });
  return folder;
}

export async function stopBed() {
  if (running()) await stopDaemon(running(), 60_000);
}

/** Returns once the cloud answers, and says whether it had to start it. */
export async function startBed() {
  if (process.getuid() !== 0) throw new Error('the test bed needs root');
  const isNew = !running();
  if (isNew) {
    const [outfile, schemas] = [join(CACHE, 'daemon.mjs'), await schemaFolder()];
    for (const file of [STATE, LOG]) rmSync(file, { force: true });
    const entryPoints = [join(SOURCE, 'daemon.ts')];
    await build({ entryPoints, outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
    const args = [outfile, SOURCE, schemas, STATE];
    const env = { SLIPWAY_DIST: resolve(process.env.SLIPWAY_DIST ?? 'dist') };
    await startDaemon(CACHE, { name: 'bed', command: process.execPath, args, env }, LOG);
  }
  while (!existsSync(STATE)) {
    await pause(200);
    if (!running()) throw new Error(`the test bed did not start:\n${readFileSync(LOG, 'utf8')}`);
  }
  return isNew;
}

/** For a suite: uses the bed that is running, or else one of its own. Gives what ends that. */
export default async function useBed() {
  return (await startBed()) ? stopBed : () => undefined;
}
