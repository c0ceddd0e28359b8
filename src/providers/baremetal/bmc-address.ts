import { isIP, isIPv6 } from 'node:net';

/** How a BMC is reached, and how its host is booted. */
export type BmcAddress =
  | { readonly protocol: 'ipmi'; readonly host: string; readonly port: number; readonly privilege: string }
  | {
      readonly protocol: 'redfish' | 'idrac';
      readonly origin: string;
      /** The path of the system, which a BMC with only one can do without. */
      readonly system?: string;
      readonly boot: 'network' | 'virtual-media' | 'http';
    };

const IPMI_PORT = 623;
const PRIVILEGES = ['ADMINISTRATOR', 'OPERATOR', 'USER', 'CALLBACK'];
const DNS_NAME = /^[a-z0-9]([\w.-]{0,251}[a-z0-9.])?$/i;

const REDFISH = new Map<string, Pick<Extract<BmcAddress, { origin: string }>, 'protocol' | 'boot'>>([
  ['redfish', { protocol: 'redfish', boot: 'network' }],
  ['ilo5-redfish', { protocol: 'redfish', boot: 'network' }],
  ['idrac-redfish', { protocol: 'idrac', boot: 'network' }],
  ['redfish-virtualmedia', { protocol: 'redfish', boot: 'virtual-media' }],
  ['ilo5-virtualmedia', { protocol: 'redfish', boot: 'virtual-media' }],
  ['idrac-virtualmedia', { protocol: 'idrac', boot: 'virtual-media' }],
  ['redfish-uefihttp', { protocol: 'redfish', boot: 'http' }],
]);

function withScheme(address: string): string {
  if (address.includes('://')) return address;
  return `ipmi://${isIPv6(address) ? `[${address}]` : address}`;
}

function ipmiAddress({ port, pathname, searchParams }: URL, host: string): BmcAddress | string {
  const privilege = searchParams.get('privilegelevel')?.toUpperCase() ?? 'ADMINISTRATOR';
  if (!PRIVILEGES.includes(privilege)) return `its privilegelevel must be one of ${PRIVILEGES.join(', ')}`;
  if (pathname.length > 1) return 'an IPMI address has no path; for Redfish, begin it with redfish://';
  return { protocol: 'ipmi', host, port: port ? Number(port) : IPMI_PORT, privilege };
}

/** Gives the address's parts, or says why it is not one, without quoting it. */
export function parseBmcAddress(address: string): BmcAddress | string {
  const text = withScheme(address.trim());
  if (!URL.canParse(text)) return 'it is not an address such as ipmi://HOST or redfish://HOST/redfish/v1/Systems/1';
  const url = new URL(text);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  if (url.username || url.password) return 'it may not hold a login';
  if (!isIP(host) && !DNS_NAME.test(host)) return 'its host must be an IP address or a DNS name';

  const scheme = url.protocol.slice(0, -1);
  if (scheme === 'ipmi' || scheme === 'libvirt') return ipmiAddress(url, host);
  const [, kind = '', transport = 'https'] = /^(.*?)(?:\+(https?))?$/.exec(scheme) ?? [];
  const access = REDFISH.get(kind);
  if (!access) return `its scheme must be one of ipmi, libvirt, ${[...REDFISH.keys()].join(', ')}`;
  return { ...access, origin: `${transport}://${url.host}`, system: url.pathname.replace(/\/+$/, '') || undefined };
}
