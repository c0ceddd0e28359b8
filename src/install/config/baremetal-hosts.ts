// platform.baremetal.hosts
import { parseBmcAddress } from '../../providers/baremetal/bmc-address.ts';
import { bootModeFault, deviceNameFault, MAX_HOST_NAME } from '../../providers/baremetal/host-faults.ts';
import type { HostEntry } from '../../providers/baremetal/manifests.ts';
import type { Role } from '../plan.ts';
import { itemsOf, type Path, valueAt } from './field-path.ts';
import type { Findings } from './findings.ts';
import { subdomainFault } from './names.ts';
import { type PlatformContext, remarkUnused } from './platform.ts';
import type { BareMetalConfig, HostConfig } from './schema.ts';
import { duplicate, forbidden, invalid, required } from './wording.ts';

const HOSTS = ['platform', 'baremetal', 'hosts'];
const MAC = /^[0-9a-f]{2}([:-][0-9a-f]{2}){5}$/i;
const NEEDED_TO_BOOT = [['bootMACAddress'], ['bmc', 'address'], ['bmc', 'username'], ['bmc', 'password']];
/** Upstream's profiles that ask for no particular disk. */
const PLAIN_PROFILES = [undefined, 'default', 'unknown', 'empty'];

type Host = { readonly item: HostConfig; readonly path: Path };

const macOf = ({ bootMACAddress }: HostConfig): string | undefined =>
  bootMACAddress?.toLowerCase().replaceAll('-', ':');

function checkNames(hosts: readonly Host[], findings: Findings): void {
  const seen = new Set<string>();
  for (const { item, path } of hosts) {
    const { name = '' } = item;
    const fault = subdomainFault(name, MAX_HOST_NAME);
    if (fault) findings.error([...path, 'name'], name === '' ? required('missing Name') : invalid(name, fault));
    else if (seen.has(name)) findings.error([...path, 'name'], duplicate(name));
    seen.add(name);
  }
}

/** `seen` gathers the MAC addresses and the BMCs, each in one spelling. */
function checkBootSettings({ item, path }: Host, seen: Set<string>, findings: Findings): void {
  for (const field of NEEDED_TO_BOOT.filter((needed) => valueAt(item, needed) === undefined)) {
    findings.refuse([...path, ...field], required(`missing ${field.join('.')}`));
  }
  const [mac, address] = [macOf(item), item.bmc?.address];
  if (mac && !MAC.test(mac)) findings.refuse([...path, 'bootMACAddress'], invalid(mac, 'invalid MAC address'));
  else if (mac && seen.has(mac)) findings.refuse([...path, 'bootMACAddress'], duplicate(mac));
  seen.add(mac ?? '');
  if (address === undefined) return;

  const bmc = parseBmcAddress(address);
  if (typeof bmc === 'string') return findings.refuse([...path, 'bmc', 'address'], invalid(address, bmc));
  const server = bmc.protocol === 'ipmi' ? `${bmc.host} ${bmc.port}` : `${bmc.origin} ${bmc.system}`;
  if (seen.has(server)) findings.refuse([...path, 'bmc', 'address'], duplicate(address));
  seen.add(server);
  const fault = bootModeFault(item, bmc);
  if (fault) findings.refuse([...path, 'bootMode'], invalid(item.bootMode, fault));
}

function checkOtherSettings({ item, path }: Host, findings: Findings): void {
  const { rootDeviceHints: { deviceName } = {}, networkConfig, hardwareProfile, role } = item;
  const fault = deviceNameFault(deviceName);
  if (fault) findings.refuse([...path, 'rootDeviceHints', 'deviceName'], invalid(deviceName, fault));
  if (networkConfig !== undefined)
    findings.refuse(
      [...path, 'networkConfig'],
      forbidden('Slipway reads no NMState; give the host a fixed DHCP lease'),
    );
  if (!PLAIN_PROFILES.includes(hardwareProfile))
    findings.refuse([...path, 'hardwareProfile'], forbidden('name the disk in rootDeviceHints'));
  if (role === 'arbiter') findings.refuse([...path, 'role'], forbidden('Slipway has no arbiter pool'));
}

/** One remark for each kind of setting, at the first host that has it: a line for every host would bury the rest. */
function remarkRehearsed(hosts: readonly Host[], findings: Findings): void {
  if (hosts.length > 0) findings.remark('mapped', HOSTS, 'simulated hosts take the names and roles of these');
  const noted = ['name', 'role', 'networkConfig'];
  for (const { item, path } of hosts) {
    remarkUnused(item, path, noted, 'no host is contacted or booted; this holds for every host', findings);
    noted.push(...Object.keys(item).filter((key) => !noted.includes(key)));
  }
}

/** Hosts without a role fill the masters' places first, and the rest are workers, as upstream has it. */
function assignRoles(hosts: readonly Host[], masters: number): (HostEntry & { role: Role })[] {
  let vacant = masters - hosts.filter(({ item }) => item.role === 'master').length;
  return hosts.flatMap(({ item }) => {
    const { name, bootMode, rootDeviceHints, role = vacant-- > 0 ? 'master' : 'worker' } = item;
    if (role === 'arbiter' || !name) return [];
    const { address = '', username = '', password = '', disableCertificateVerification } = item.bmc ?? {};
    const bmc = { address, username, password, disableCertificateVerification };
    return [{ name, role, bmc, bootMACAddress: macOf(item), bootMode, rootDeviceHints }];
  });
}

export function planHosts(settings: BareMetalConfig, { pools, findings }: PlatformContext): HostEntry[] {
  const hosts = itemsOf(settings.hosts, HOSTS);
  const seen = new Set<string>();
  checkNames(hosts, findings);
  for (const host of hosts) {
    checkBootSettings(host, seen, findings);
    checkOtherSettings(host, findings);
  }
  if (findings.rehearse) remarkRehearsed(hosts, findings);

  const entries = assignRoles(hosts, pools.master.replicas ?? 0);
  for (const { role, replicas = 0 } of Object.values(pools)) {
    const found = entries.filter((entry) => entry.role === role).length;
    const pool = role === 'master' ? 'ControlPlane' : 'Compute';
    const detail = `not enough hosts found (${found}) to support all the configured ${pool} replicas (${replicas})`;
    if (found < replicas) findings.refuse(HOSTS, required(detail));
  }
  return entries;
}
