import type { Role } from '../plan.ts';
import { overlap, parseCidr } from './cidr.ts';
import { itemsOf, type Path, valueAt } from './field-path.ts';
import type { Findings } from './findings.ts';
import { subdomainFault } from './names.ts';
import { type PlatformContext, type PlatformPlan, remarkUnused } from './platform.ts';
import type { BareMetalConfig, HostConfig } from './schema.ts';
import { checkVips } from './vips.ts';
import { duplicate, invalid, required } from './wording.ts';

const PATH = ['platform', 'baremetal'];
const HOSTS = [...PATH, 'hosts'];
/** A Node's name is also the value of its host name label. */
const MAX_HOST_NAME = 63;
const MAC = /^[0-9a-f]{2}([:-][0-9a-f]{2}){5}$/i;
const NEEDED_TO_BOOT = [['bootMACAddress'], ['bmc', 'address'], ['bmc', 'username'], ['bmc', 'password']];

type Hosts = readonly { readonly item: HostConfig; readonly path: Path }[];

function checkNames(hosts: Hosts, findings: Findings): void {
  const seen = new Set<string>();
  for (const { item, path } of hosts) {
    const { name = '' } = item;
    const fault = subdomainFault(name, MAX_HOST_NAME);
    if (fault) findings.error([...path, 'name'], name === '' ? required('missing Name') : invalid(name, fault));
    else if (seen.has(name)) findings.error([...path, 'name'], duplicate(name));
    seen.add(name);
  }
}

function checkBootSettings(hosts: Hosts, findings: Findings): void {
  const seen = new Set<string>();
  for (const { item, path } of hosts) {
    for (const field of NEEDED_TO_BOOT.filter((needed) => valueAt(item, needed) === undefined)) {
      findings.refuse([...path, ...field], required(`missing ${field.join('.')}`));
    }
    const [mac, address] = [item.bootMACAddress?.toLowerCase(), item.bmc?.address];
    if (mac && !MAC.test(mac)) findings.refuse([...path, 'bootMACAddress'], invalid(mac, 'invalid MAC address'));
    else if (mac && seen.has(mac)) findings.refuse([...path, 'bootMACAddress'], duplicate(mac));
    if (address && seen.has(address)) findings.refuse([...path, 'bmc', 'address'], duplicate(address));
    seen.add(mac ?? '').add(address ?? '');
  }
}

/** Hosts without a role fill the masters' places first, and the rest are workers, as upstream has it. */
function assignHosts(hosts: Hosts, masters: number): Record<Role, string[]> {
  const names: Record<Role, string[]> = { master: [], worker: [] };
  let vacant = masters - hosts.filter(({ item }) => item.role === 'master').length;
  for (const { item } of hosts) {
    const role = item.role ?? (vacant-- > 0 ? 'master' : 'worker');
    if (role !== 'arbiter' && item.name) names[role].push(item.name);
  }
  return names;
}

function checkProvisioningNetwork(settings: BareMetalConfig, { machineNetworks, findings }: PlatformContext): void {
  const { provisioningNetwork, provisioningNetworkCIDR: text = '172.22.0.0/24' } = settings;
  if (provisioningNetwork === 'Disabled') return;
  const [cidr, path] = [parseCidr(text), [...PATH, 'provisioningNetworkCIDR']];
  if (typeof cidr === 'string') findings.refuse(path, invalid(text, cidr));
  else if (machineNetworks.some((network) => overlap(network, cidr))) {
    findings.refuse(path, invalid(text, 'cannot overlap with machine network'));
  }
}

/** One remark for each kind of setting, at the first host that has it: a line for every host would bury the rest. */
function remarkHosts(hosts: Hosts, findings: Findings): void {
  if (hosts.length > 0) findings.remark('mapped', HOSTS, 'simulated machines take the names and roles of the hosts');
  const noted = ['name', 'role'];
  for (const { item, path } of hosts) {
    remarkUnused(item, path, noted, 'no host is contacted or booted; this holds for every host', findings);
    noted.push(...Object.keys(item).filter((key) => !noted.includes(key)));
  }
}

export function planBareMetal(settings: BareMetalConfig, context: PlatformContext): PlatformPlan {
  const { pools, findings } = context;
  const hosts = itemsOf(settings.hosts, HOSTS);
  checkNames(hosts, findings);
  checkBootSettings(hosts, findings);
  checkVips(settings, 'baremetal', context);
  checkProvisioningNetwork(settings, context);
  remarkHosts(hosts, findings);
  remarkUnused(settings, PATH, ['hosts'], 'a rehearsal sets up no bare-metal network or service', findings);

  const names = assignHosts(hosts, pools.master.replicas ?? 0);
  for (const { role, replicas = 0 } of Object.values(pools)) {
    const [found, pool] = [names[role].length, role === 'master' ? 'ControlPlane' : 'Compute'];
    const detail = `not enough hosts found (${found}) to support all the configured ${pool} replicas (${replicas})`;
    if (found < replicas) findings.refuse(HOSTS, required(detail));
  }
  return { master: { hosts: names.master }, worker: { hosts: names.worker } };
}
