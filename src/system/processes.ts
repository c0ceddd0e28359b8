import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, openSync, closeSync, readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { hasCode } from './errors.ts';
import { pause } from './waiting.ts';

/**
 * Daemons carry their owner and name in their environment, so they can be found from /proc alone.
 * Unlike a pid file, that mark cannot be missing after a crash, nor point at a stranger after a reboot.
 */
const MARK = 'SLIPWAY_DAEMON';

export interface DaemonSpec {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** Opens a message channel, over which sockets can be handed to it. The caller disconnects it. */
  readonly ipc?: boolean;
}

/** Starts a process in a session of its own, which outlives the caller and appends its output to `logFile`. */
export async function startDaemon(owner: string, spec: DaemonSpec, logFile: string): Promise<ChildProcess> {
  mkdirSync(dirname(logFile), { recursive: true, mode: 0o700 });
  const output = openSync(logFile, 'a', 0o600);
  try {
    const { PATH, HOME } = process.env;
    const child = spawn(spec.command, spec.args, {
      cwd: spec.cwd ?? '/',
      detached: true,
      stdio: ['ignore', output, output, ...(spec.ipc ? ['ipc' as const] : [])],
      env: { PATH, HOME, ...spec.env, [MARK]: `${owner}/${spec.name}` },
    });
    await once(child, 'spawn');
    child.unref();
    return child;
  } finally {
    closeSync(output);
  }
}

function procFile(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return '';
    throw error;
  }
}

/** The fields of /proc/PID/stat from the third (the state) on; empty if the process is gone. */
function statOf(pid: number): string[] {
  const stat = procFile(pid, 'stat');
  return stat === '' ? [] : stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** A process, told apart from a later one with the same pid by its start time. */
export interface Daemon {
  readonly pid: number;
  readonly started: string | undefined;
}

/** A daemon that has just been started. A search could miss it, since its mark shows only a moment later. */
export function daemonOf({ pid = 0 }: ChildProcess): Daemon {
  return { pid, started: statOf(pid)[19] };
}

/** The owner's running daemons by name. Their children inherit the mark, but lead no session. */
export function findDaemons(owner: string): Map<string, Daemon> {
  const prefix = `${MARK}=${owner}/`;
  const found = new Map<string, Daemon>();
  for (const pid of readdirSync('/proc').map(Number).filter(Number.isInteger)) {
    const stat = statOf(pid);
    if (Number(stat[3]) !== pid) continue;
    const variables = procFile(pid, 'environ').split('\0');
    const name = variables.find((variable) => variable.startsWith(prefix))?.slice(prefix.length);
    if (name !== undefined && !found.has(name)) found.set(name, { pid, started: stat[19] });
  }
  return found;
}

/** A zombie counts as running until its last thread has gone, since only then are its ports and locks free. */
export function isRunning({ pid, started }: Daemon): boolean {
  const stat = statOf(pid);
  return stat.length > 0 && stat[19] === started && !(stat[0] === 'Z' && stat[17] === '1');
}

/** Asks a daemon to end, kills it after `graceMs`, and returns once it has gone. */
export async function stopDaemon(daemon: Daemon, graceMs: number): Promise<void> {
  const deadline = Date.now() + graceMs;
  let sent: NodeJS.Signals | undefined;
  while (isRunning(daemon)) {
    const signal = Date.now() >= deadline ? 'SIGKILL' : 'SIGTERM';
    try {
      if (signal !== sent) process.kill(daemon.pid, signal);
    } catch (error) {
      if (!hasCode(error, 'ESRCH')) throw error;
    }
    sent = signal;
    await pause(10);
  }
}
