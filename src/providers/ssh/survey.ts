// What a host is like, asked in one round trip and without changing anything.
import { CNI_FOLDERS, CNI_PLUGINS, NODE_PROGRAMS } from '../../node/agent/programs.ts';
import { runScript, type SshTarget } from './shell.ts';
import { InstalledPath } from './unit.ts';

export const HOST_PROGRAMS = { ...NODE_PROGRAMS, tar: 'tar', ss: 'iproute2', systemctl: 'systemd' };

const SCRIPT = `
say() { printf 'slipway:%s=%s\\n' "$1" "$2"; }
say clock "$(date +%s)"
say uid "$(id -u)"
say system "$(uname -s)"
say machine "$(uname -m)"
say hostname "$(uname -n)"
say glibc "$(getconf GNU_LIBC_VERSION 2>/dev/null)"
[ -d /run/systemd/system ] && say systemd yes
[ -s /run/systemd/container ] && say container yes
[ "$(wc -l < /proc/swaps)" -gt 1 ] && say swap yes
[ -f ${InstalledPath.membership} ] && say cluster "$(cat ${InstalledPath.membership})"
[ -e ${InstalledPath.enabled} ] && say agent yes
for library in "$@"; do ldconfig -p | grep -qF "$library " || say library "$library"; done
[ -n "$(ls -A /var/lib/kubelet 2>/dev/null)" ] && say kubelet yes
for name in ${Object.keys(HOST_PROGRAMS).join(' ')}; do command -v "$name" >/dev/null || say missing "$name"; done
for folder in ${CNI_FOLDERS.join(' ')}; do (cd "$folder" && ls ${CNI_PLUGINS.join(' ')}) >/dev/null 2>&1 && say cni "$folder"; done
for folder in /var/lib /opt; do say free "$folder $(df -Pk "$folder" | awk 'NR == 2 { print $4 }')"; done
ss -ltnH 2>/dev/null | while read -r _ _ _ local _; do say listening "\${local##*:}"; done
ip -o address show scope global 2>/dev/null | while read -r _ device _ cidr _; do say address "$device $cidr"; done
ip -o -4 route show default 2>/dev/null | while read -r route; do say route "$route"; done
true`;

export interface HostFacts {
  /** How far its clock is from ours, at the least. */
  readonly clockSkewMs: number;
  readonly isRoot: boolean;
  readonly system: string;
  readonly machine: string;
  readonly hostname: string;
  readonly hasGlibc: boolean;
  readonly hasSystemd: boolean;
  /** It shares a kernel with others. */
  readonly isContainer: boolean;
  readonly hasSwap: boolean;
  readonly cluster?: string;
  readonly hasAgent: boolean;
  readonly hasKubeletData: boolean;
  readonly missingPrograms: readonly string[];
  /** Of those that our Node needs. */
  readonly missingLibraries: readonly string[];
  readonly hasCniPlugins: boolean;
  readonly freeBytes: Readonly<Record<string, number>>;
  readonly listening: readonly number[];
  /** With prefix lengths. Those on the device of the default route come first. */
  readonly addresses: readonly string[];
}

/** Lines without the prefix are a login script's chatter. */
export function readSurvey(output: string, asked: number, answered: number): HostFacts {
  const all = (key: string): string[] =>
    [...output.matchAll(new RegExp(`slipway:${key}=(.*)`, 'g'))].map(([, value = '']) => value.trim());
  const one = (key: string): string => all(key)[0] ?? '';
  const pairs = (key: string): [string, string][] =>
    all(key).map((value) => [value.replace(/ .*/, ''), value.replace(/.* /, '')]);
  const clock = Number(one('clock')) * 1000;
  const isWayOut = ([device]: [string, string]): number =>
    Number(all('route').some((route) => `${route} `.includes(` dev ${device} `)));
  return {
    clockSkewMs: Math.max(0, asked - 1000 - clock, clock - answered),
    isRoot: one('uid') === '0',
    system: one('system'),
    machine: one('machine'),
    hostname: one('hostname'),
    hasGlibc: one('glibc') !== '',
    hasSystemd: one('systemd') !== '',
    isContainer: one('container') !== '',
    hasSwap: one('swap') !== '',
    cluster: all('cluster')[0],
    hasAgent: one('agent') !== '',
    hasKubeletData: one('kubelet') !== '',
    missingPrograms: all('missing'),
    missingLibraries: all('library'),
    hasCniPlugins: one('cni') !== '',
    freeBytes: Object.fromEntries(pairs('free').map(([folder, kilobytes]) => [folder, Number(kilobytes) * 1024])),
    listening: all('listening').map(Number),
    addresses: pairs('address')
      .toSorted((a, b) => isWayOut(b) - isWayOut(a))
      .map(([, cidr]) => cidr),
  };
}

export async function surveyHost(
  target: SshTarget,
  libraries: readonly string[],
  signal: AbortSignal,
): Promise<HostFacts> {
  const asked = Date.now();
  return readSurvey(await runScript(target, SCRIPT, { args: libraries, signal }), asked, Date.now());
}
