import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Exit, SlipwayError } from '../../system/errors.ts';

/** The system's tools are looked for here, whatever the PATH of the user who ran `sudo`. */
export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
/** Where Debian, Fedora and the plugins' own releases put them. */
export const CNI_FOLDERS = ['/usr/lib/cni', '/usr/libexec/cni', '/opt/cni/bin'];
export const CNI_PLUGINS = ['ptp', 'host-local', 'loopback', 'portmap'];

/** Programs, each with the Debian package that holds it. */
export type Requirements = Readonly<Record<string, string>>;

export const NODE_PROGRAMS: Requirements = {
  containerd: 'containerd',
  ctr: 'containerd',
  runc: 'runc',
  ip: 'iproute2',
  nft: 'nftables',
  iptables: 'iptables',
  mount: 'mount',
};

export function findProgram(name: string): string | undefined {
  return SYSTEM_PATH.split(':')
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

export function findCniFolder(): string | undefined {
  return CNI_FOLDERS.find((folder) => CNI_PLUGINS.every((plugin) => existsSync(join(folder, plugin))));
}

/** Something that the machine lacks, with the package that supplies it if one does. */
export interface Lack {
  readonly problem: string;
  readonly package?: string;
}

/** What this machine lacks to be a node, and to run the `extra` programs. */
export function nodeLacks(extra: Requirements = {}): Lack[] {
  if (process.platform !== 'linux') return [{ problem: `they need Linux, and this is ${process.platform}` }];
  const lacks: Lack[] = Object.entries({ ...NODE_PROGRAMS, ...extra })
    .filter(([name]) => !findProgram(name))
    .map(([name, from]) => ({ problem: `${name} is not installed`, package: from }));
  if (!findCniFolder()) {
    const problem = `the CNI plugins ${CNI_PLUGINS.join(', ')} are not in ${CNI_FOLDERS.join(' or ')}`;
    lacks.push({ problem, package: 'containernetworking-plugins' });
  }
  return process.getuid?.() === 0 ? lacks : [{ problem: 'they need root' }, ...lacks];
}

/** Throws one error that names everything lacking. */
export function refuseIfLacking(lacks: readonly Lack[]): void {
  if (lacks.length === 0) return;
  const lines = lacks.map((lack) => `  ${lack.problem}${lack.package ? ` (package ${lack.package})` : ''}`);
  const packages = [...new Set(lacks.flatMap((lack) => lack.package ?? []))];
  const install = packages.length > 0 ? `On Debian or Ubuntu: apt-get install ${packages.join(' ')}. ` : '';
  throw new SlipwayError('MissingPrerequisites', ['real nodes cannot run on this machine:', ...lines].join('\n'), {
    exit: Exit.infrastructure,
    remedy: `${install}Run the command again as root, on a machine that has all of this.`,
  });
}

/** Runs one of the system's tools and gives its output. If it fails, the error holds its own words. */
export function runProgram(name: string, args: readonly string[], signal?: AbortSignal): Promise<string> {
  const options = { env: { PATH: SYSTEM_PATH, LC_ALL: 'C' }, maxBuffer: 2 ** 26, signal };
  return new Promise((resolve, reject) => {
    execFile(name, args, options, (cause, stdout, stderr) => {
      if (!cause) return resolve(stdout);
      const words = (stderr.trim() || cause.message).replace(/\s*\n\s*/g, ' ');
      reject(new Error(`${[name, ...args].join(' ')} failed: ${words}`, { cause }));
    });
  });
}
