import { createHash } from 'node:crypto';
import { constants, existsSync } from 'node:fs';
import {
  copyFile,
  cp,
  lstat,
  mkdir,
  readlink,
  realpath,
  rename,
  rm,
  statfs,
  symlink,
  writeFile,
} from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { AgentConfig } from '../../../node/agent/config.ts';
import { listArchives } from '../../../node/agent/image-loader.ts';
import { HostPath } from '../../../node/agent/layout.ts';
import { CNI_FOLDERS } from '../../../node/agent/programs.ts';
import { withLibraries } from '../../../node/images/libraries.ts';
import { addressOf } from '../../../system/cidr.ts';
import { unlessMissing, writeJson } from '../../../system/files.ts';
import { entryFile } from '../../../system/self.ts';
import type { LocalInstance } from '../driver.ts';
import { DiskPath, type Share } from './boot-plan.ts';

/** On most distributions all but the first are links into it. */
const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib64'];
/** All that a host sees of the machine's /etc: what programs need to start, and none of its settings or secrets. */
const SYSTEM_FILES = ['/etc/alternatives', '/etc/ld.so.cache', '/etc/os-release', '/etc/protocols', '/etc/ssl/certs'];
const OVERLAYFS = 0x794c7630;

/** Lays out a disk as a root file system, and gives the machine's programs that go into it read-only. */
export async function prepareSystem(disk: string, instance: LocalInstance): Promise<Share[]> {
  for (const folder of ['etc', 'tmp', 'var']) await mkdir(join(disk, folder), { recursive: true });
  if ((await statfs(disk)).type === OVERLAYFS) {
    throw new Error(`${disk} is on an overlay file system, which cannot hold containers: choose another --dir`);
  }
  for (const [name, text] of Object.entries(etcFiles(instance))) await writeFile(join(disk, 'etc', name), text);
  await link('/run', join(disk, 'var/run'));
  const folders: string[] = [];
  for (const path of SYSTEM_FOLDERS) {
    const stats = await unlessMissing(lstat(path));
    if (stats?.isSymbolicLink()) await link(await readlink(path), join(disk, path));
    else if (stats) folders.push(path);
  }
  // Node may be in a home directory. It keeps its path, since it may find its libraries by it.
  const wanted = ['/usr/local', ...CNI_FOLDERS, ...(await withLibraries(process.execPath))];
  const elsewhere = wanted.filter(
    (path) => path === '/usr/local' || !SYSTEM_FOLDERS.some((top) => path.startsWith(`${top}/`)),
  );
  const paths = [...folders, ...SYSTEM_FILES, ...elsewhere].filter((path) => existsSync(path));
  return Promise.all(paths.map(async (target) => ({ source: await realpath(target), target })));
}

function etcFiles({ id, hostname, interfaces }: LocalInstance): Record<string, string> {
  const own = (interfaces[0]?.cidrs ?? []).map((cidr) => `${addressOf(cidr)} ${hostname}\n`);
  return {
    hostname: `${hostname}\n`,
    hosts: `127.0.0.1 localhost\n::1 localhost\n${own.join('')}`,
    'resolv.conf': '',
    'machine-id': `${createHash('sha256').update(id).digest('hex').slice(0, 32)}\n`,
    passwd: 'root:x:0:0:root:/root:/bin/sh\n',
    group: 'root:x:0:\n',
  };
}

async function link(target: string, path: string): Promise<void> {
  await rm(path, { force: true });
  await symlink(target, path);
}

/** Copies the product and its images, so that a running host outlasts an update of Slipway or a cleared cache. */
export async function installAgent(disk: string, config: AgentConfig, images: readonly string[]): Promise<void> {
  await writeJson(join(disk, DiskPath.agentConfig), config);
  await rm(join(disk, DiskPath.app), { recursive: true, force: true });
  await cp(dirname(entryFile()), join(disk, DiskPath.app), { recursive: true, dereference: true });

  const folder = join(disk, HostPath.releaseImages);
  await mkdir(folder, { recursive: true });
  const copies = new Map(images.map((image) => [join(folder, basename(image)), image]));
  for (const archive of await listArchives(folder)) {
    if (!copies.delete(archive)) await rm(archive);
  }
  for (const [copy, image] of copies) {
    await copyFile(image, join(folder, 'partial'), constants.COPYFILE_FICLONE);
    await rename(join(folder, 'partial'), copy);
  }
}
