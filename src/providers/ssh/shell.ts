import { execa } from 'execa';
import { SYSTEM_PATH } from '../../node/agent/programs.ts';
import { messageOf } from '../../system/errors.ts';
import { shellWord } from '../../system/text.ts';
import type { Archive } from './archive.ts';

/** How to reach a host. What is absent is left to the user's own ssh configuration. */
export interface SshTarget {
  readonly host: string;
  readonly port?: number;
  readonly user?: string;
  readonly privateKeyFile?: string;
  readonly args: readonly string[];
  readonly sudo: boolean;
}

export interface ScriptOptions {
  /** The script's `$1`, `$2` and so on. They stay text, whatever they hold. */
  readonly args?: readonly string[];
  /** The only way for a secret to reach a host, since a command line is there for all to read. */
  readonly input?: Archive | string;
  readonly signal: AbortSignal;
}

/** ssh takes the first value that it finds for an option, so these cannot be overridden. */
const FIXED = ['BatchMode=yes', 'StrictHostKeyChecking=yes', 'RequestTTY=no', 'RemoteCommand=none'];
const DEFAULTS = ['ConnectTimeout=15', 'ServerAliveInterval=10', 'ServerAliveCountMax=6'];
const asOptions = (settings: readonly string[]): string[] => settings.flatMap((setting) => ['-o', setting]);

export function sshArguments(target: SshTarget, script: string, args: readonly string[] = []): string[] {
  const { host, port, user, privateKeyFile, sudo } = target;
  const flags = Object.entries({ '-p': port, '-l': user, '-i': privateKeyFile }).flatMap(([flag, value]) =>
    value === undefined ? [] : [flag, String(value)],
  );
  const command = [
    ...(sudo ? ['sudo', '-n'] : []),
    'sh',
    '-c',
    `export PATH=${SYSTEM_PATH} LC_ALL=C\n${script}`,
    'slipway',
    ...args,
  ];
  return [
    ...asOptions(FIXED),
    ...flags,
    ...target.args,
    ...asOptions(DEFAULTS),
    '--',
    host,
    command.map(shellWord).join(' '),
  ];
}

/** Of the ciphers that the user's settings allow, AES-GCM goes first, since most processors have instructions for it. */
export async function forBulk(target: SshTarget, signal: AbortSignal): Promise<SshTarget> {
  const { stdout } = await execa('ssh', ['-G', ...sshArguments(target, '')], {
    cancelSignal: signal,
    reject: false,
  });
  const allowed = /^ciphers (\S+)/m.exec(stdout)?.[1]?.split(',') ?? [];
  const fast = allowed.filter((cipher) => cipher.includes('-gcm@'));
  if (fast.length === 0) return target;
  return { ...target, args: [...target.args, ...asOptions([`Ciphers=${[...new Set([...fast, ...allowed])].join()}`])] };
}

/** Runs a fixed script on a host over the system's ssh, and gives its output. A failure is thrown in the host's or ssh's own words. */
export async function runScript(
  target: SshTarget,
  script: string,
  { args, input = '', signal }: ScriptOptions,
): Promise<string> {
  const ssh = execa('ssh', sshArguments(target, script, args), {
    cancelSignal: signal,
    reject: false,
    maxBuffer: 2 ** 22,
  });
  const send = async (): Promise<void> => {
    if (typeof input === 'string') ssh.stdin.end(input);
    else await input.feed(ssh.stdin, signal).finally(() => ssh.stdin.end());
  };
  const [result, unsent] = await Promise.all([ssh, send().catch(messageOf)]);
  signal.throwIfAborted();
  if (!result.failed && unsent) throw new Error(unsent);
  if (!result.failed) return result.stdout;
  if (result.code === 'ENOENT') throw new Error('ssh is not installed on this machine');
  const lines = result.stderr.split(/\r?\n/).filter((line) => /\w/.test(line));
  throw new Error(
    lines.slice(-3).join(' ') || result.originalMessage || `the command ended with status ${result.exitCode}`,
  );
}
