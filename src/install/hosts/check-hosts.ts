import { basename, resolve } from 'node:path';
import ipaddr from 'ipaddr.js';
import pMap from 'p-map';
import { withLibraries } from '../../node/images/libraries.ts';
import type { SshTarget } from '../../providers/ssh/shell.ts';
import { type HostFacts, surveyHost } from '../../providers/ssh/survey.ts';
import { addressOf } from '../../system/cidr.ts';
import { Exit, type InputProblem, InvalidInput, messageOf } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import { subdomainFault } from '../config/names.ts';
import type { ClusterHost } from '../inventory/cluster-hosts.ts';
import type { ClusterPlan } from '../plan.ts';
import type { Host } from './host.ts';
import { hostProblems, unreachable } from './host-problems.ts';

/** How many hosts are worked on at once. sshd turns away a jump host's eleventh unfinished login. */
export const PARALLEL = { concurrency: 8 };

export interface CheckedHost extends Host {
  /** It has had its release and its config, so its agent runs. */
  readonly installed: boolean;
}

export interface HostCheck {
  readonly clusterID: string;
  readonly networking: ClusterPlan['networking'];
  /** The hosts of earlier runs. */
  readonly known: readonly Host[];
  readonly apiVIP?: string;
  readonly log: Log;
  readonly signal: AbortSignal;
}

function contains(network: string, address: string): boolean {
  const [parsed, range] = [ipaddr.parse(address), ipaddr.parseCIDR(network)];
  return parsed.kind() === range[0].kind() && parsed.match(range);
}

function targetOf({ connection }: ClusterHost): SshTarget {
  const { host, port, user, privateKeyFile, commonArgs, extraArgs, become } = connection;
  return {
    host: host.value,
    port: port?.value,
    user: user?.value,
    privateKeyFile: privateKeyFile && resolve(privateKeyFile.value),
    args: [...(commonArgs?.value ?? []), ...(extraArgs?.value ?? [])],
    sudo: become?.value ?? false,
  };
}

/** ssh would silently let our own setting win, so a wish to turn it off is refused. */
export function hostKeyProblems(hosts: readonly ClusterHost[]): InputProblem[] {
  const settings = hosts.flatMap(({ connection }) => [connection.commonArgs ?? [], connection.extraArgs ?? []].flat());
  const lax = settings.filter(({ value }) => /StrictHostKeyChecking[= ]+(?!yes|true)/i.test(value.join(' ')));
  const message = 'host keys are always verified: remove StrictHostKeyChecking, and put the keys in known_hosts';
  return [...new Map(lax.map(({ file, line }) => [`${file}:${line}`, { file, line, path: '', message }])).values()];
}

/** The address that the inventory names; else the one in the machine network; else the one that ssh went to; else the default route's. */
function addressFor(
  entry: ClusterHost,
  { addresses }: HostFacts,
  machineNetworks: readonly string[],
): string | undefined {
  const usable = addresses.filter((cidr) => ipaddr.IPv4.isValidCIDR(cidr));
  if (entry.address) return usable.find((cidr) => addressOf(cidr) === entry.address?.value);
  const inNetwork = usable.filter(
    (cidr) => machineNetworks.length === 0 || machineNetworks.some((network) => contains(network, addressOf(cidr))),
  );
  return inNetwork.find((cidr) => addressOf(cidr) === entry.connection.host.value) ?? inNetwork[0];
}

interface Surveyed {
  readonly entry: ClusterHost;
  readonly problems: string[];
  readonly host?: CheckedHost;
  /** Its address with the prefix length. */
  readonly cidr?: string;
}

function judgeHost(entry: ClusterHost, facts: HostFacts, { clusterID, networking }: HostCheck): Surveyed {
  const problems = hostProblems(facts, entry.role, clusterID);
  if (!facts.isRoot) return { entry, problems };
  const nodeName = entry.nodeName?.value ?? facts.hostname.toLowerCase();
  if (subdomainFault(nodeName, 63) || /^localhost\b/.test(nodeName))
    problems.push(`has the host name ${nodeName}, which cannot name a Node: set openshift_hostname`);
  const cidr = addressFor(entry, facts, networking.machineNetworks);
  if (cidr === undefined) {
    const wanted = entry.address?.value ?? (networking.machineNetworks.join(', ') || 'any network');
    return {
      entry,
      problems: [...problems, `has no IPv4 address in ${wanted}; it has ${facts.addresses.join(', ') || 'none'}`],
    };
  }
  const address = addressOf(cidr);
  const clash = [...networking.serviceNetworks, ...networking.clusterNetworks.map((network) => network.cidr)].find(
    (network) => contains(network, address),
  );
  if (clash)
    problems.push(
      `has the address ${address}, inside the cluster's own network ${clash}: choose another in install-config.yaml`,
    );
  const { role, labels, schedulable } = entry;
  const installed = facts.cluster === clusterID && facts.hasAgent;
  return {
    entry,
    problems,
    cidr,
    host: {
      nodeName,
      role,
      address,
      labels: labels?.value,
      schedulable: schedulable?.value,
      shared: facts.isContainer,
      ssh: targetOf(entry),
      installed,
    },
  };
}

async function survey(entry: ClusterHost, libraries: readonly string[], check: HostCheck): Promise<Surveyed> {
  const ssh = targetOf(entry);
  try {
    return judgeHost(entry, await surveyHost(ssh, libraries, check.signal), check);
  } catch (error) {
    check.signal.throwIfAborted();
    // A node that is down must not keep others from being added. The wait at the end names it.
    const known = check.known.find((host) => host.ssh.host === ssh.host && host.ssh.port === ssh.port);
    if (!known) return { entry, problems: [unreachable(messageOf(error))] };
    check.log.warn(`${entry.name} ${unreachable(messageOf(error))}`);
    return { entry, problems: [], host: { ...known, installed: true } };
  }
}

/** What is wrong only beside the other hosts, or beside what the cluster already knows of this one. */
function addJointProblems(surveyed: readonly Surveyed[], { known, apiVIP }: HostCheck): void {
  const owners = new Map<string, string>();
  const first = surveyed.find(({ cidr }) => cidr !== undefined)?.host;
  for (const { entry, host, cidr, problems } of surveyed) {
    if (!host) continue;
    for (const key of [`name ${host.nodeName}`, `address ${host.address}`]) {
      if (owners.has(key)) problems.push(`has the same ${key} as ${owners.get(key)}`);
      owners.set(key, entry.name);
    }
    if (cidr && first && !contains(cidr, first.address)) {
      problems.push(
        `is in subnet ${cidr}, and ${first.nodeName} (${first.address}) is not: pod traffic is routed directly, so all hosts must share one`,
      );
    }
    if (apiVIP === host.address) problems.push(`has the address ${apiVIP}, so that cannot be in apiVIPs`);
    if (apiVIP && cidr && host.role === 'master' && !contains(cidr, apiVIP))
      problems.push(`is on ${cidr}, and cannot hold ${apiVIP} of apiVIPs, which is outside it`);
    const before = known.find(({ nodeName, address }) => nodeName === host.nodeName || address === host.address);
    const describe = ({ role, nodeName, address }: Host): string => `${role} ${nodeName} at ${address}`;
    if (before && host.installed && describe(before) !== describe(host))
      problems.push(`joined as ${describe(before)}, and cannot become ${describe(host)}`);
  }
}

/** Asks every host, changes none, and throws all problems at once. */
export async function checkHosts(entries: readonly ClusterHost[], check: HostCheck): Promise<CheckedHost[]> {
  const libraries = (await withLibraries(process.execPath)).slice(1).map((path) => basename(path));
  const surveyed = await pMap(entries, (entry) => survey(entry, libraries, check), PARALLEL);
  addJointProblems(surveyed, check);
  const problems = surveyed.flatMap(({ entry: { file, line, name }, problems: found }) =>
    found.map((problem) => ({ file, line, path: '', message: `host ${name} ${problem}` })),
  );
  if (problems.length > 0) throw new InvalidInput('HostsNotReady', problems, Exit.infrastructure);
  return surveyed.flatMap(({ host }) => host ?? []);
}
