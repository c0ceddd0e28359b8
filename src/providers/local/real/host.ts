// A host is a tree of processes in namespaces and cgroups of its own. Killing its first process is a power cut: the
// kernel ends the rest, and their mounts and links go with them.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { SYSTEM_PATH } from '../../../node/agent/programs.ts';
import { lastWords } from '../../../node/supervisor.ts';
import { formatDuration, MINUTE, SECOND } from '../../../system/duration.ts';
import { writeJson } from '../../../system/files.ts';
import { type Daemon, daemonOf, findDaemons, isRunning, startDaemon, stopDaemon } from '../../../system/processes.ts';
import { entryFile, selfCommand } from '../../../system/self.ts';
import { pause } from '../../../system/waiting.ts';
import { type BootPlan, DiskPath } from './boot-plan.ts';
import { createCgroups, removeCgroups } from './cgroups.ts';
import { agentLog, ERROR_PREFIX } from './host-logs.ts';

export const HOST_NAMESPACES = ['--mount', '--uts', '--ipc', '--net', '--pid', '--fork', '--kill-child'];
const BOOT_DEADLINE = MINUTE;

// A host's first process is a shell, since it has to reap orphans and Node cannot. The scripts are fixed: whatever
// varies comes as an argument, which the shell does not interpret.

/** Enters the cgroups before `--`, and then runs the rest. */
const ENTER_CGROUPS = 'while [ "$1" != -- ]; do echo 0 > "$1/cgroup.procs" || exit; shift; done; shift; exec "$@"';
/** Boots with the program `$1 $2`, and then keeps the rest running. */
const INIT = 'umask 022; "$1" "$2" local-boot || exit; shift 2; cd /; while :; do "$@"; sleep 1; done';

/** `owner` is the mark on all of one cluster's processes. */
function hostOwner(owner: string): string {
  return `${owner}:hosts`;
}

/** No owner holds an underscore, so one cluster's prefix never matches another's cgroup. */
function cgroupName(owner: string, host: string): string {
  return `slipway_${owner}_${host}`;
}

export function runningHosts(owner: string): Map<string, Daemon> {
  return findDaemons(hostOwner(owner));
}

export async function powerOn(
  owner: string,
  name: string,
  disk: string,
  plan: Omit<BootPlan, 'cgroups'>,
): Promise<Daemon> {
  await rm(join(disk, DiskPath.booted), { force: true });
  const cgroups = await createCgroups(cgroupName(owner, name));
  await writeJson(join(disk, DiskPath.bootPlan), { ...plan, cgroups } satisfies BootPlan);
  const { command, args } = selfCommand(['agent', '--config', DiskPath.agentConfig]);
  const agent = args.map((arg) => (arg === entryFile() ? join(DiskPath.app, basename(arg)) : arg));
  const init = ['unshare', '--cgroup', 'sh', '-c', INIT, 'init', command, entryFile(), command, ...agent];
  const enter = ['sh', '-c', ENTER_CGROUPS, 'init', ...cgroups.map(({ folder }) => folder), '--', ...init];
  const spec = {
    name,
    command: 'unshare',
    args: [...HOST_NAMESPACES, '--propagation', 'private', ...enter],
    cwd: disk,
    env: { PATH: SYSTEM_PATH, HOME: '/root' },
  };
  return daemonOf(await startDaemon(hostOwner(owner), spec, agentLog(disk)));
}

/** Returns once the host has its root and its network. */
export async function booted(host: Daemon, disk: string, signal: AbortSignal): Promise<Daemon> {
  const deadline = Date.now() + BOOT_DEADLINE;
  while (isRunning(host)) {
    if (existsSync(join(disk, DiskPath.booted))) return host;
    if (Date.now() > deadline) throw new Error(`it was still booting after ${formatDuration(BOOT_DEADLINE)}`);
    signal.throwIfAborted();
    await pause(20);
  }
  throw new Error((await lastWords(agentLog(disk))).replace(ERROR_PREFIX, '') || 'it was killed');
}

/** Cuts the power of one host, or else of all. */
export async function powerOff(owner: string, name?: string): Promise<void> {
  const hosts = [...runningHosts(owner)].filter(([host]) => host === (name ?? host));
  await removeCgroups((cgroup) =>
    name ? cgroup === cgroupName(owner, name) : cgroup.startsWith(cgroupName(owner, '')),
  );
  // `unshare` is given time to reap the host's first process, and then ends by itself.
  await Promise.all(hosts.map(([, host]) => stopDaemon(host, SECOND)));
}
