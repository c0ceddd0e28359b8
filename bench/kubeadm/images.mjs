// kubeadm runs the control plane from images. These hold the very binaries that Slipway runs, uncompressed.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fixtures from './fixtures.mjs';

const { findProgram, findRelease, obtainBinaries, silentLog, withLibraries, writeImage } = fixtures;

export const REPOSITORY = 'registry.k8s.io';
/** kubeadm chooses etcd's flags by it. */
export const ETCD_TAG = '3.4.16-0';
const PAUSE_TAGS = { '1.33.4': '3.10', '1.34.3': '3.10.1' };
const CONTROL_PLANE = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

export const pauseImage = (version) => `${REPOSITORY}/pause:${PAUSE_TAGS[version]}`;

async function pack(folder, name, programs, config = {}) {
  // Some builds need the loader although `ldd` lists nothing for them, and `env` brings it.
  const needs = await Promise.all([findProgram('env'), ...Object.values(programs)].map(withLibraries));
  const files = Object.fromEntries([
    ...needs.flatMap((paths) => paths.slice(1)).map((path) => [path, path]),
    ...Object.entries(programs).map(([program, path]) => [`/usr/local/bin/${program}`, path]),
  ]);
  const work = mkdtempSync(join(folder, 'image-'));
  const spec = { name, files, links: {}, config: { Env: ['PATH=/usr/local/bin'], ...config } };
  await writeImage(spec, work, `${work}.tar`);
  rmSync(work, { recursive: true });
  return `${work}.tar`;
}

/** The programs and image archives of a release, by who needs them. */
export async function kubeadmRelease(version, kubeadm, folder) {
  const options = { realNodes: true, log: silentLog, signal: new AbortController().signal };
  const { dir } = await obtainBinaries(findRelease(version), options);
  const image = (name, tag, more) => pack(folder, `${REPOSITORY}/${name}:${tag}`, { [name]: join(dir, name), ...more });
  // kubeadm's check before an upgrade runs it with -v, and waits for it to end.
  const Entrypoint = ['sh', '-c', '[ "$1" = -v ] || exec sleep 2147483647', 'pause'];
  const pause = pack(
    folder,
    pauseImage(version),
    { sh: findProgram('sh'), sleep: findProgram('sleep') },
    { Entrypoint },
  );
  return {
    programs: [kubeadm, join(dir, 'kubelet')],
    everyHost: await Promise.all([pause, image('kube-proxy', `v${version}`, { nft: findProgram('nft') })]),
    controlPlane: await Promise.all(CONTROL_PLANE.map((name) => image(name, `v${version}`))),
    etcd: await image('etcd', ETCD_TAG),
  };
}
