import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { ClusterVersions, MachineConfigPools, Nodes } from '../../src/api/resources.ts';
import { obtainBinaries } from '../../src/release/binaries.ts';
import { findRelease } from '../../src/release/releases.ts';
import { silentLog } from '../../src/system/log.ts';
import { conditionOf } from './machines.ts';

export const [OLD, NEW] = ['1.33.4', '1.34.3'];
export const VERSION = { name: 'version' };
export const UPGRADE = ['upgrade', '--to', NEW, '--timeout', '200s'];

export function annotation(node, name) {
  return node.metadata.annotations?.[`machineconfiguration.openshift.io/${name}`];
}

export async function listNodes(client, role) {
  return (await client.list(Nodes, { labelSelector: role && `node-role.kubernetes.io/${role}` })).items;
}

export async function kubeletVersions(client, role) {
  return (await listNodes(client, role)).map(({ status }) => status.nodeInfo.kubeletVersion.slice(1)).sort();
}

export async function serverVersion(client) {
  return (await client.request('GET', '/version')).gitVersion.slice(1);
}

export async function versionCondition(client, type) {
  return conditionOf(await client.get(ClusterVersions, VERSION), type);
}

export async function poolCondition(client, name, type) {
  return conditionOf(await client.get(MachineConfigPools, { name }), type);
}

export function machineConfig(name, role, { files = {}, units, ...spec } = {}) {
  const entries = Object.entries(files).map(([path, text]) => ({
    path,
    contents: { source: `data:,${encodeURIComponent(text)}` },
  }));
  return {
    apiVersion: 'machineconfiguration.openshift.io/v1',
    kind: 'MachineConfig',
    metadata: { name, labels: { 'machineconfiguration.openshift.io/role': role } },
    spec: { config: { ignition: { version: '3.2.0' }, storage: { files: entries }, systemd: { units } }, ...spec },
  };
}

/** A folder with the new release's programs, of which one has the content that `change` makes of its own. */
async function programsChanging(program, root, change) {
  const { dir } = await obtainBinaries(findRelease(NEW), { log: silentLog, signal: new AbortController().signal });
  const folder = join(root, `other-${program}`);
  mkdirSync(folder);
  for (const name of readdirSync(dir)) symlinkSync(join(dir, name), join(folder, name));
  rmSync(join(folder, program));
  writeFileSync(join(folder, program), change(readFileSync(join(dir, program))), { mode: 0o755 });
  return folder;
}

/** `broken` says its version and otherwise fails. */
export function programsWith(broken, root) {
  const script = `#!/bin/sh\n[ "$1" = --version ] && exec echo Kubernetes v${NEW}\necho "error: planted fault"; exit 1\n`;
  return programsChanging(broken, root, () => script);
}

/** Its etcd is the one that $OTHER_ETCD names, or else the same build with another checksum. */
export function programsWithOtherEtcd(root) {
  const { OTHER_ETCD } = process.env;
  return programsChanging('etcd', root, (own) =>
    OTHER_ETCD ? readFileSync(OTHER_ETCD) : Buffer.concat([own, Buffer.alloc(1)]),
  );
}

/** Builds Slipway as another revision, and gives a function that runs that build's `upgrade`. */
export async function laterSlipway(revision, cluster) {
  const dist = join(cluster.root, `revision-${revision}`);
  await execa(process.execPath, ['scripts/build.mjs'], {
    env: { SLIPWAY_DIST: dist, SLIPWAY_REVISION: `${revision}` },
  });
  const args = [join(dist, 'slipway.js'), ...UPGRADE, '--dir', cluster.dir];
  return { dist, upgrade: () => execa(process.execPath, args, { reject: false, all: true }) };
}
