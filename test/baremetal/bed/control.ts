// Starts and stops the test bed. There is one for each checkout.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { dump } from 'js-yaml';
import { namespaceOf } from '../../../src/providers/local/real/switch.ts';
import { pause } from '../../../src/system/waiting.ts';
import { CloudLab } from '../../support/cloud-lab.ts';
import { attachLab } from './attach.ts';
import { startIpmi } from './ipmi.ts';
import { startIronic } from './ironic.ts';
import { DISK_IMAGE, hostEntry, IRONICS, installConfig, NETWORKS, Port, SERVERS, SERVICES } from './layout.ts';

const CACHE = resolve('.cache/baremetal');
const STATE = join(CACHE, 'bed.json');

/** The running bed's lab, if there is one. */
export function bedLab() {
  return existsSync(STATE) ? attachLab(JSON.parse(readFileSync(STATE, 'utf8'))) : undefined;
}

export function authorityOf(lab) {
  return readFileSync(join(lab.root, 'tls.crt'), 'utf8');
}

async function writeFiles(lab) {
  const www = join(lab.root, 'www');
  mkdirSync(www);
  for (const name of ['os.raw', 'kernel', 'ramdisk', 'esp.img']) writeFileSync(join(www, name), DISK_IMAGE);
  await execa('genisoimage', ['-quiet', '-o', 'live.iso', 'kernel'], { cwd: www });
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt -subj /CN=bed';
  const names = `subjectAltName=IP:${SERVICES},IP:127.0.0.1`;
  await execa('openssl', [...request.split(' '), '-addext', names], { cwd: lab.root });
  const hosts = ['master', 'worker', 'worker'].map((role, index) => hostEntry(index + 1, `${role}-${index}`, role));
  writeFileSync(join(lab.root, 'install-config.yaml'), dump(installConfig(authorityOf(lab), hosts, 2)));
}

async function startRack(lab) {
  const [outfile, entryPoints] = [join(CACHE, 'rack.mjs'), ['test/baremetal/bed/rack.ts']];
  await build({ entryPoints, outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  const env = {
    SLIPWAY_DIST: resolve(process.env.SLIPWAY_DIST ?? 'dist'),
    NODE_EXTRA_CA_CERTS: join(lab.root, 'tls.crt'),
  };
  await lab.serve('rack', process.execPath, [outfile, readFileSync(STATE, 'utf8')], env);
}

async function untilUp(lab, name, url, expected, ...options) {
  const args = ['-s', '--noproxy', '*', '--cacert', join(lab.root, 'tls.crt'), ...options, url];
  while (!(await lab.run('curl', args, { reject: false })).stdout.includes(expected)) {
    if (!lab.daemon(name)) throw new Error(`${name} has ended:\n${readFileSync(lab.log(name), 'utf8')}`);
    await pause(200);
  }
}

export async function stopBed() {
  await bedLab()?.dispose();
  rmSync(STATE, { force: true });
}

/** Returns once both Ironics answer, and says whether it had to start them. */
export async function startBed() {
  if (process.getuid() !== 0) throw new Error('the test bed needs root');
  if (bedLab()?.daemon('rack')) return false;
  await stopBed();
  const lab = new CloudLab();
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(STATE, JSON.stringify({ root: lab.root, owner: lab.owner }));
  try {
    await lab.start(NETWORKS);
    await writeFiles(lab);
    await Promise.all([
      startRack(lab),
      ...Object.keys(IRONICS).map((name) => startIronic(lab, name)),
      ...SERVERS.filter(({ ipmiAddress }) => ipmiAddress).map((server) => startIpmi(lab, server)),
    ]);
    await untilUp(lab, 'rack', `http://${SERVICES}:${Port.rack}/servers/server-0`, 'isOn');
    for (const [name, { url, username, password }] of Object.entries(IRONICS))
      await untilUp(lab, `ironic-${name}`, `${url}/v1/drivers`, 'redfish', '-u', `${username}:${password}`);
  } catch (error) {
    await stopBed();
    throw error;
  }
  return true;
}

export function describeBed() {
  const lab = bedLab();
  return `Ironic is up, with its logs and an install-config.yaml in ${lab.root}. To work in its network:
  nsenter --net=${namespaceOf(lab.daemon('switch'))} bash
There, to see a server, or to keep its ramdisk from booting:
  curl ${SERVICES}:${Port.rack}/servers/server-2
  curl -X POST ${SERVICES}:${Port.rack}/servers/server-2/hold    # or release`;
}

/** For a suite: uses the bed that is running, or else one of its own. Gives what ends that. */
export default async function useBed() {
  return (await startBed()) ? stopBed : () => undefined;
}
