// A host's first program. It runs inside the host's new namespaces, in the host's disk, and every mount that it makes
// is private to them: the machine never sees one, so removing a disk cannot reach through one.
import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, readFile, readlink, stat, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { runProgram } from '../../../node/agent/programs.ts';
import { type BootPlan, DiskPath, type Share } from './boot-plan.ts';
import { CGROUP_ROOT, delegateControllers, type HostCgroup } from './cgroups.ts';
import { ipInSwitch } from './switch.ts';
import { bridgeOf, interfaceCommands, portOf } from './wiring.ts';

const DEVICES = ['null', 'zero', 'full', 'random', 'urandom', 'tty'];
const DEVICE_LINKS = {
  fd: '/proc/self/fd',
  stdin: '/proc/self/fd/0',
  stdout: '/proc/self/fd/1',
  stderr: '/proc/self/fd/2',
  ptmx: 'pts/ptmx',
  // The kubelet insists on reading the kernel's log, which is the machine's.
  kmsg: 'null',
};

/** The kubelet sets these for the whole kernel unless it reads these values, so it is shown files that hold them. */
const KUBELET_TUNABLES = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

/** A path of the host, before its disk has become the root. */
const inHost = (path: string): string => join(process.cwd(), path);

export async function bootHost(): Promise<void> {
  if (process.ppid !== 1) throw new Error('this command runs only as the first program of a local host');
  const plan = JSON.parse(await readFile(inHost(DiskPath.bootPlan), 'utf8')) as BootPlan;
  await writeFile('/proc/sys/kernel/hostname', plan.hostname);
  await Promise.all([connect(plan), mountRoot(plan)]);
  await runProgram('pivot_root', ['.', '.']);
  await runProgram('umount', ['--no-mtab', '--lazy', '.']);
  process.chdir('/');
  await mount('--make-rshared', '/');
  await writeFile(DiskPath.booted, '');
}

async function connect({ interfaces, switchNamespace }: BootPlan): Promise<void> {
  for (const command of interfaceCommands(interfaces, switchNamespace)) await runProgram('ip', command);
  for (const nic of interfaces) {
    await ipInSwitch(switchNamespace, ['link', 'set', portOf(nic), 'master', bridgeOf(nic), 'up']);
  }
}

async function mountRoot({ cgroups, shares }: BootPlan): Promise<void> {
  await mount('--bind', process.cwd(), process.cwd());
  process.chdir(process.cwd());
  await mountNew('tmpfs', '/run', 'mode=755');
  await Promise.all([mountDev(), mountProc(), mountSys(cgroups)]);
  for (const share of shares) await bind(share);
}

async function mountDev(): Promise<void> {
  await mountNew('tmpfs', '/dev', 'mode=755');
  await mountNew('devpts', '/dev/pts', 'newinstance,ptmxmode=0666,mode=0620');
  await mkdir(inHost('/dev/shm'));
  await chmod(inHost('/dev/shm'), 0o1777);
  for (const name of DEVICES) await bind({ source: `/dev/${name}`, target: `/dev/${name}`, writable: true });
  for (const [name, target] of Object.entries(DEVICE_LINKS)) await symlink(target, inHost(`/dev/${name}`));
}

/** Of the kernel's settings, a host can change only those of its own network. */
async function mountProc(): Promise<void> {
  await mountNew('proc', '/proc', 'nosuid,nodev,noexec');
  await bind({ source: inHost('/proc/sys/net'), target: '/proc/sys/net', writable: true });
  await mount('--rbind', '-o', 'ro', inHost('/proc/sys'), inHost('/proc/sys'));
  await mkdir(inHost('/run/tunables'));
  for (const [name, value] of Object.entries(KUBELET_TUNABLES)) {
    const [source, target] = [inHost(`/run/tunables/${basename(name)}`), `/proc/sys/${name}`];
    await writeFile(source, `${value}\n`);
    if (existsSync(inHost(target))) await bind({ source, target, writable: true });
  }
}

/** A host sees its own cgroups as the roots of their hierarchies. */
async function mountSys(cgroups: readonly HostCgroup[]): Promise<void> {
  await mountNew('sysfs', '/sys', 'ro,nosuid,nodev,noexec');
  const unified = cgroups.find((cgroup) => cgroup.mount === CGROUP_ROOT);
  if (unified) {
    await delegateControllers(unified.folder);
  } else {
    await mountNew('tmpfs', CGROUP_ROOT, 'mode=755');
    for (const entry of await readdir(CGROUP_ROOT, { withFileTypes: true })) {
      const path = join(CGROUP_ROOT, entry.name);
      if (entry.isSymbolicLink()) await symlink(await readlink(path), inHost(path));
    }
  }
  for (const { folder, mount: target } of cgroups) await bind({ source: folder, target, writable: true });
  if (!unified) await mount('-o', 'remount,bind,ro', inHost(CGROUP_ROOT));
}

async function mount(...args: string[]): Promise<void> {
  await runProgram('mount', ['--no-mtab', ...args]);
}

async function mountNew(type: string, target: string, options: string): Promise<void> {
  await mkdir(inHost(target), { recursive: true });
  await mount('-t', type, '-o', options, type, inHost(target));
}

async function bind({ source, target, writable }: Share): Promise<void> {
  const point = inHost(target);
  if (!existsSync(point)) {
    const isFolder = (await stat(source)).isDirectory();
    await mkdir(isFolder ? point : dirname(point), { recursive: true });
    if (!isFolder) await writeFile(point, '');
  }
  await mount('--bind', ...(writable ? [] : ['-o', 'ro']), source, point);
}
