import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export interface Cidr {
  /** As Kubernetes prints it. */
  readonly text: string;
  readonly family: 'IPv4' | 'IPv6';
  readonly address: ipaddr.IPv4 | ipaddr.IPv6;
  readonly prefix: number;
  readonly hostBits: number;
}

/** Node's check comes first, since the library also takes forms that Kubernetes refuses, such as `10.1` and `010.0.0.0`. */
export function isAddress(text: string): boolean {
  return isIP(text) !== 0 && !text.includes('%');
}

/** The network that `address/prefix` lies in. */
export function networkOf(text: string): Cidr {
  const [{ constructor }, prefix] = ipaddr.parseCIDR(text);
  const isV4 = constructor === ipaddr.IPv4;
  const address = (isV4 ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(text);
  const hostBits = (isV4 ? 32 : 128) - prefix;
  return { text: `${address.toString()}/${prefix}`, family: isV4 ? 'IPv4' : 'IPv6', address, prefix, hostBits };
}

/** Gives the network, or says why the text is not one. */
export function parseCidr(text: string): Cidr | string {
  const address = /^(.+)\/(?:0|[1-9]\d{0,2})$/.exec(text)?.[1] ?? '';
  if (!isAddress(address) || !ipaddr.isValidCIDR(text)) return 'invalid CIDR address; write it as in 10.0.0.0/16';
  const cidr = networkOf(text);
  if (cidr.address.toString() !== ipaddr.parse(address).toString()) {
    return `invalid network address. got ${text}, expecting ${cidr.text}`;
  }
  return cidr.address.range() === 'unspecified' ? 'address must be specified' : cidr;
}

export function contains(cidr: Cidr, address: string): boolean {
  const parsed = ipaddr.parse(address);
  return parsed.kind() === cidr.address.kind() && parsed.match(cidr.address, cidr.prefix);
}

export function overlap(a: Cidr, b: Cidr): boolean {
  return a.family === b.family && a.address.match(b.address, Math.min(a.prefix, b.prefix));
}
