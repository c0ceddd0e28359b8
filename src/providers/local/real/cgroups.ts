import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { SECOND } from '../../../system/duration.ts';
import { hasCode } from '../../../system/errors.ts';
import { readText } from '../../../system/files.ts';
import { pause } from '../../../system/waiting.ts';

export const CGROUP_ROOT = '/sys/fs/cgroup';
/** The kubelet does not start without these. */
const CONTROLLERS = ['cpu', 'cpuset', 'memory', 'pids'];
const REMOVAL_DEADLINE = 60 * SECOND;

/** A mounted cgroup hierarchy, and the folder in it under which hosts' cgroups go. */
export interface Hierarchy {
  readonly mount: string;
  readonly parent: string;
}

/**
 * Reads /proc/self/mountinfo and /proc/self/cgroup. In version 1 a host stays under the caller's cgroup, and so under
 * its limits. In version 2 a cgroup that holds processes cannot hand controllers down, so hosts go under the root.
 */
export function hierarchiesIn(mountinfo: string, membership: string): Hierarchy[] {
  const memberships = membership.split('\n').map((line) => /^\d+:([^:]*):(.*)$/.exec(line) ?? []);
  const found = new Map<string, Hierarchy>();
  for (const line of mountinfo.split('\n')) {
    const [, root = '', mount = '', type, options = ''] =
      /^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$/.exec(line) ?? [];
    if (mount === CGROUP_ROOT && type === 'cgroup2') return [{ mount, parent: mount }];
    if (dirname(mount) !== CGROUP_ROOT) continue;
    const [, , path] =
      memberships.find(([, controllers]) =>
        type === 'cgroup2' ? controllers === '' : options.split(',').includes(controllers?.split(',')[0] ?? ''),
      ) ?? [];
    if (path) found.set(mount, { mount, parent: join(mount, relative(root, path)) });
  }
  return [...found.values()];
}

async function hierarchies(): Promise<Hierarchy[]> {
  return hierarchiesIn(await readFile('/proc/self/mountinfo', 'utf8'), await readFile('/proc/self/cgroup', 'utf8'));
}

/** The controllers that the kubelet needs and that a host would not get. */
export async function missingControllers(): Promise<string[]> {
  const handedDown = (await readText(join(CGROUP_ROOT, 'cgroup.subtree_control')))?.split(/\s+/);
  const present = handedDown ?? (await hierarchies()).flatMap(({ mount }) => basename(mount).split(','));
  return CONTROLLERS.filter((controller) => !present.includes(controller));
}

/** A host's cgroup in one hierarchy. */
export interface HostCgroup {
  readonly mount: string;
  readonly folder: string;
}

export async function createCgroups(name: string): Promise<HostCgroup[]> {
  const created: HostCgroup[] = [];
  for (const { mount, parent } of await hierarchies()) {
    const folder = join(parent, name);
    await mkdir(folder);
    // In version 1 a new cpuset takes no process until it has been given processors and memory.
    if (basename(mount).split(',').includes('cpuset')) {
      for (const file of ['cpuset.cpus', 'cpuset.mems']) {
        await writeFile(join(folder, file), await readFile(join(parent, file)));
      }
    }
    created.push({ mount, folder });
  }
  return created;
}

/** Version 2, from inside a host: moves its processes to a leaf, so that its root can hand controllers down. */
export async function delegateControllers(folder: string): Promise<void> {
  await mkdir(join(folder, 'init'));
  for (const pid of await processesIn(folder)) await writeFile(join(folder, 'init', 'cgroup.procs'), String(pid));
  const controllers = (await readFile(join(folder, 'cgroup.controllers'), 'utf8')).trim().split(' ');
  await writeFile(join(folder, 'cgroup.subtree_control'), controllers.map((name) => `+${name}`).join(' '));
}

/**
 * Kills whatever is in the cgroups whose name matches, and removes them. They are found by searching, since a
 * record could be missing after a crash, and the caller's own cgroup need not be the one that they were made under.
 */
export async function removeCgroups(matches: (name: string) => boolean): Promise<void> {
  const deadline = Date.now() + REMOVAL_DEADLINE;
  const find = async (folder: string): Promise<string[]> =>
    matches(basename(folder)) ? [folder] : (await Promise.all((await children(folder)).map(find))).flat();
  let left = await find(CGROUP_ROOT);
  while (left.length > 0) {
    await Promise.all(left.map(tryRemoving));
    left = left.filter((folder) => existsSync(folder));
    if (left.length > 0 && Date.now() > deadline) throw new Error(`the processes in cgroup ${left[0]} do not end`);
    if (left.length > 0) await pause(20);
  }
}

async function tryRemoving(folder: string): Promise<void> {
  try {
    // A frozen process does not die until it is thawed.
    if (existsSync(join(folder, 'freezer.state'))) await writeFile(join(folder, 'freezer.state'), 'THAWED');
    for (const pid of await processesIn(folder)) process.kill(pid, 'SIGKILL');
    await Promise.all((await children(folder)).map(tryRemoving));
    await rmdir(folder);
  } catch (error) {
    if (!hasCode(error, 'EBUSY', 'ENOENT', 'ENODEV', 'ESRCH')) throw error;
  }
}

/** A process outside the reader's PID namespace is listed as 0, which `kill` would take for the caller's group. */
async function processesIn(folder: string): Promise<number[]> {
  const listed = await readFile(join(folder, 'cgroup.procs'), 'utf8');
  return listed
    .split('\n')
    .map(Number)
    .filter((pid) => pid > 0);
}

async function children(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    if (hasCode(error, 'ENOENT', 'ENODEV', 'EACCES')) return [];
    throw error;
  });
  return entries.filter((entry) => entry.isDirectory()).map((entry) => join(folder, entry.name));
}
