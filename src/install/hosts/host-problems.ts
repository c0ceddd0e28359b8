// What keeps one host from becoming a node.
import { machine } from 'node:os';
import { CNI_FOLDERS } from '../../node/agent/programs.ts';
import { MasterPort } from '../../node/control-plane-config.ts';
import { HOST_PROGRAMS, type HostFacts } from '../../providers/ssh/survey.ts';
import { formatDuration, SECOND } from '../../system/duration.ts';
import type { Role } from '../plan.ts';

const GIB = 2 ** 30;
const NEEDED_BYTES: Readonly<Record<string, number>> = { '/var/lib': 5 * GIB, '/opt': 2 * GIB };
/** Leases and certificates put up with this much. */
const MOST_SKEW = 10 * SECOND;
/** The agent's relay, the kubelet and kube-proxy. */
const NODE_PORTS = [6445, 10_248, 10_249, 10_250, 10_256];

/** What ssh's own words leave the user to find out. */
export function unreachable(words: string): string {
  const hints: [RegExp, string][] = [
    [/has changed|REMOTE HOST IDENTIFICATION/, 'If it was reinstalled, remove its old key with ssh-keygen -R'],
    [/Host key verification failed/, 'Connect once with ssh and check its fingerprint, so that it is in known_hosts'],
    [/Permission denied/, 'Set ansible_user and ansible_ssh_private_key_file, or load the key into ssh-agent'],
    [/^sudo:|sudo: /, 'ansible_become needs sudo with NOPASSWD'],
  ];
  const hint = hints.find(([pattern]) => pattern.test(words))?.[1];
  return `cannot be reached: ${words}${hint ? ` ${hint}.` : ''}`;
}

function systemProblems(facts: HostFacts): (string | false)[] {
  const packages = facts.missingPrograms.map((name) => Reflect.get(HOST_PROGRAMS, name) as string);
  return [
    facts.machine !== machine() &&
      `is ${facts.machine}, and the release that this machine would copy to it is ${machine()}`,
    !facts.hasGlibc && 'has no GNU C library, which Node and the kubelet need',
    facts.hasGlibc &&
      facts.missingLibraries.length > 0 &&
      `lacks ${facts.missingLibraries.join(', ')}, which the Node that runs this command needs there too`,
    !facts.hasSystemd && 'does not run systemd',
    packages.length > 0 &&
      `lacks ${facts.missingPrograms.join(', ')} (Debian packages: ${[...new Set(packages)].join(' ')})`,
    !facts.hasCniPlugins &&
      `has no CNI plugins in ${CNI_FOLDERS.join(', ')} (Debian package: containernetworking-plugins)`,
    facts.hasSwap &&
      !facts.isContainer &&
      'has swap on, with which the kubelet does not start: run swapoff -a, and take it out of /etc/fstab',
    facts.clockSkewMs > MOST_SKEW &&
      `has a clock that is ${formatDuration(facts.clockSkewMs)} off this machine's: synchronise both`,
  ];
}

function vacancyProblems(facts: HostFacts, role: Role): (string | false)[] {
  const taken = [...NODE_PORTS, ...(role === 'master' ? Object.values(MasterPort) : [])].filter((port) =>
    facts.listening.includes(port),
  );
  const tight = Object.entries(NEEDED_BYTES).filter(([folder, needed]) => (facts.freeBytes[folder] ?? 0) < needed);
  return [
    facts.hasKubeletData && "holds another kubelet's data in /var/lib/kubelet",
    taken.length > 0 && `has a program listening on port ${taken.join(', ')}`,
    ...tight.map(
      ([folder, needed]) =>
        `has ${((facts.freeBytes[folder] ?? 0) / GIB).toFixed(1)} GiB free in ${folder}, and needs ${needed / GIB}`,
    ),
  ];
}

export function hostProblems(facts: HostFacts, role: Role, clusterID: string): string[] {
  if (facts.system !== 'Linux') return [`runs ${facts.system || 'no shell that answers as expected'}, not Linux`];
  if (!facts.isRoot) return ['does not give root: set ansible_user=root, or ansible_become=true'];
  const foreign = facts.cluster !== undefined && facts.cluster !== clusterID;
  const vacancy =
    facts.cluster === undefined
      ? vacancyProblems(facts, role)
      : [foreign && `belongs to another cluster, ${facts.cluster}: destroy that first`];
  return [...systemProblems(facts), ...vacancy].filter((problem) => problem !== false);
}
