import { isIPv6 } from 'node:net';
import type { HostImage } from '../../api/baremetal.ts';
import { urlFault } from '../../providers/baremetal/host-faults.ts';
import type { IronicAccess } from '../../providers/baremetal/ironic/client.ts';
import type { HostEntry } from '../../providers/baremetal/manifests.ts';
import type { Pool, Role } from '../plan.ts';
import { planHosts } from './baremetal-hosts.ts';
import { overlap, parseCidr } from './cidr.ts';
import { trustBundleFault } from './credentials.ts';
import { valueAt } from './field-path.ts';
import type { Findings } from './findings.ts';
import { type PlatformContext, type PlatformPlan, remarkUnused } from './platform.ts';
import type { BareMetalConfig } from './schema.ts';
import { checkVips } from './vips.ts';
import { forbidden, invalid, required } from './wording.ts';

const PATH = ['platform', 'baremetal'];

export interface BareMetalSettings {
  readonly image: HostImage;
}

/** Each of these holds a login. Unlike the settings, they can be corrected once the install has begun. */
export interface BareMetalSecrets {
  readonly ironic: IronicAccess;
  readonly hosts: readonly HostEntry[];
}

const NO_DHCP =
  'Slipway runs no DHCP or PXE service; set provisioningNetwork to Unmanaged or Disabled, and run your own';

/** Settings that ask for something that Slipway does not do, unless they have the value that is given. */
const REFUSED: readonly { field: string; unless?: readonly unknown[]; why: string }[] = [
  { field: 'provisioningNetwork', unless: ['Unmanaged', 'Disabled'], why: NO_DHCP },
  { field: 'provisioningDHCPExternal', unless: [true], why: NO_DHCP },
  { field: 'provisioningDHCPRange', why: NO_DHCP },
  { field: 'provisioningNetworkGateway', why: NO_DHCP },
  {
    field: 'bmcVerifyCA',
    why: "it is Ironic that talks to the BMCs, so add the certificate to its host's trust store",
  },
  { field: 'additionalNTPServers', why: 'set them in the image, or through DHCP' },
  { field: 'loadBalancer.type', unless: ['OpenShiftManagedDefault'], why: 'the masters hold the API VIP themselves' },
];

/** Settings of parts of OpenShift that Slipway does without. */
const UNUSED: readonly { fields: RegExp; why: string }[] = [
  {
    fields: /^(bootstrap.*|libvirtURI|external.*|provisioning(Bridge|MACAddress))$/,
    why: 'there is no bootstrap machine',
  },
  {
    fields: /^(clusterProvisioningIP|provisioning(HostIP|NetworkInterface|NetworkCIDR))$/,
    why: 'Ironic runs outside the cluster, and the provisioning network is its affair',
  },
  { fields: /^ingressVIPs?$/, why: 'Slipway has no ingress; the console is on the API VIP' },
  { fields: /^(dnsVIP|dnsRecordsType)$/, why: 'Slipway publishes no DNS record' },
];

function checkProvisioningNetwork(settings: BareMetalConfig, { machineNetworks, findings }: PlatformContext): void {
  const { provisioningNetwork, provisioningNetworkCIDR: text } = settings;
  if (provisioningNetwork === 'Disabled' || text === undefined) return;
  const [cidr, path] = [parseCidr(text), [...PATH, 'provisioningNetworkCIDR']];
  if (typeof cidr === 'string') findings.refuse(path, invalid(text, cidr));
  else if (machineNetworks.some((network) => overlap(network, cidr))) {
    findings.refuse(path, invalid(text, 'cannot overlap with machine network'));
  }
}

function checkOtherSettings(settings: BareMetalConfig, findings: Findings): void {
  const refused = REFUSED.filter(({ field, unless = [] }) => {
    const value = valueAt(settings, field.split('.'));
    return value !== undefined && !unless.includes(value) && !(Array.isArray(value) && value.length === 0);
  });
  for (const { field, why } of refused) findings.refuse([...PATH, ...field.split('.')], forbidden(why));
  if (findings.rehearse) {
    const noted = ['hosts', ...refused.map(({ field }) => field)];
    return remarkUnused(settings, PATH, noted, 'a rehearsal sets up no bare-metal network or service', findings);
  }
  for (const [key, value] of Object.entries(settings)) {
    const unused = value === undefined ? undefined : UNUSED.find(({ fields }) => fields.test(key));
    if (unused) findings.remark('not-exercised', [...PATH, key], unused.why);
  }
}

function planIronic({ ironic = {} }: BareMetalConfig, findings: Findings): IronicAccess {
  const { url = '', username, password, certificateAuthority: ca } = ironic;
  const refuse = (key: string, message: string): void => findings.refuse([...PATH, 'ironic', key], message);
  const [badUrl, badCa] = [urlFault(url), ca && trustBundleFault(ca)];
  if (!url) refuse('url', required("the address of Ironic's API, as in https://192.0.2.5:6385"));
  else if (badUrl) refuse('url', invalid(undefined, badUrl));
  if (username && !password) refuse('password', required('a username needs one'));
  if (password && !username) refuse('username', required('a password needs one'));
  if (badCa) refuse('certificateAuthority', invalid(undefined, badCa));
  else if (ca && /^http:/i.test(url)) refuse('certificateAuthority', forbidden('the url is not https'));
  return { url, username, password, ca };
}

/** As upstream has it, the digest is in the URL's query. */
function planImage({ clusterOSImage: text }: BareMetalConfig, findings: Findings): HostImage {
  const refuse = (message: string): HostImage => {
    findings.refuse([...PATH, 'clusterOSImage'], message);
    return { url: '' };
  };
  if (text === undefined) return refuse(required('the URL of a disk image with cloud-init, ending in ?sha256=DIGEST'));
  const fault = urlFault(text);
  if (fault) return refuse(invalid(undefined, fault));
  const url = new URL(text);
  if (/\.iso$/i.test(url.pathname)) return refuse(invalid(undefined, 'a node needs a disk image, not an ISO'));
  const checksumType = url.searchParams.has('sha512') ? 'sha512' : 'sha256';
  const checksum = url.searchParams.get(checksumType) ?? '';
  if (!/^[0-9a-f]+$/i.test(checksum) || checksum.length !== (checksumType === 'sha512' ? 128 : 64))
    return refuse(invalid(undefined, "must end in ?sha256= or ?sha512= and the image's digest"));
  url.searchParams.delete(checksumType);
  return { url: url.href, checksum, checksumType };
}

function planVip({ apiVIPs = [], apiVIP }: BareMetalConfig, findings: Findings): string | undefined {
  const vips = [...apiVIPs, apiVIP].filter((vip) => vip !== undefined);
  if (vips.some(isIPv6)) findings.refuse([...PATH, 'apiVIPs'], forbidden('real nodes have no IPv6 yet'));
  if (apiVIP !== undefined && vips[0] !== apiVIP)
    findings.refuse([...PATH, 'apiVIP'], invalid(apiVIP, 'must be the first of apiVIPs, or be left out'));
  return vips[0];
}

export function planBareMetal(settings: BareMetalConfig, context: PlatformContext): PlatformPlan {
  const { findings, pools } = context;
  const hosts = planHosts(settings, context);
  checkVips(settings, 'baremetal', context);
  checkProvisioningNetwork(settings, context);
  checkOtherSettings(settings, findings);
  if (pools.master.replicas === 2 || pools.master.replicas === 4)
    findings.refuse(
      [...pools.master.path, 'replicas'],
      invalid(pools.master.replicas, 'real masters must be 1, 3 or 5'),
    );
  const apiVIP = planVip(settings, findings);
  const cloud: BareMetalSettings = { image: planImage(settings, findings) };
  const cloudSecrets: BareMetalSecrets = { ironic: planIronic(settings, findings), hosts };

  const pool = (wanted: Role): Partial<Pool> => ({
    hosts: hosts.filter(({ role }) => role === wanted).map(({ name }) => name),
  });
  const named = { master: pool('master'), worker: pool('worker') };
  return findings.rehearse
    ? { ...named, simulatedHosts: true }
    : { ...named, nodes: 'real', apiVIP, cloud, cloudSecrets };
}
