import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { MINUTE } from '../system/duration.ts';
import { Exit, messageOf, SlipwayError } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import type { Release } from './releases.ts';

export const ETCD_PROGRAMS = ['etcd', 'etcdctl'];
export const CONTROL_PLANE_PROGRAMS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];
export const NODE_PROGRAMS = ['kubelet', 'kube-proxy'];
export const KUBERNETES_PROGRAMS = [...CONTROL_PLANE_PROGRAMS, ...NODE_PROGRAMS];
export const DNS_PROGRAM = 'coredns';
export const PROGRAMS = [...ETCD_PROGRAMS, ...KUBERNETES_PROGRAMS, DNS_PROGRAM];

/** What a source of programs is asked for. It leaves all of PROGRAMS in `into`, and writes only there and in `scratch`. */
export interface Order {
  readonly release: Release;
  readonly into: string;
  readonly scratch: string;
  readonly log: Log;
  readonly signal: AbortSignal;
}

export function unavailable(code: string, message: string, remedy: string, cause?: unknown): SlipwayError {
  return new SlipwayError(code, message, { exit: Exit.infrastructure, remedy, cause });
}

async function versionOf(path: string, signal: AbortSignal): Promise<string | undefined> {
  try {
    const { stdout } = await promisify(execFile)(path, ['--version'], { signal, timeout: MINUTE });
    return /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  } catch (error) {
    signal.throwIfAborted();
    const remedy = 'It must be executable, built for this machine, and on a file system that is not mounted noexec.';
    throw unavailable('BinaryUnusable', `${path} does not run: ${messageOf(error).trim()}`, remedy, error);
  }
}

function isUsableEtcd(version: string): boolean {
  const [major, minor = 0] = version.split('.').map(Number);
  return major === 3 && minor >= 4;
}

/** Runs each program, and describes those whose version does not fit the release. */
export async function wrongVersions(
  dir: string,
  programs: readonly string[],
  release: Release,
  signal: AbortSignal,
): Promise<string[]> {
  const complaints = await Promise.all(
    programs.map(async (program) => {
      const version = await versionOf(join(dir, program), signal);
      if (version === undefined) return [`${program} does not say its version`];
      if (program === 'etcd') return isUsableEtcd(version) ? [] : [`etcd is ${version}, not 3.4 or a later 3.x`];
      return version === release.version ? [] : [`${program} is ${version}, not ${release.version}`];
    }),
  );
  return complaints.flat();
}
