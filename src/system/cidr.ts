import ipaddr from 'ipaddr.js';

export function addressOf(cidr: string): string {
  return cidr.replace(/\/\d+$/, '');
}

export function prefixOf(cidr: string): number {
  return ipaddr.parseCIDR(cidr)[1];
}

/** How many addresses the network holds, the two at its ends included. */
export function sizeOf(cidr: string): number {
  const [address, prefix] = ipaddr.parseCIDR(cidr);
  return 2 ** (address.toByteArray().length * 8 - prefix);
}

/** The address `offset` places after the network's own. */
export function addressAt(cidr: string, offset: number): string {
  const bytes = ipaddr.parseCIDR(cidr)[0].toByteArray();
  let carry = offset;
  for (let index = bytes.length - 1; index >= 0; index--) {
    carry += bytes[index] ?? 0;
    bytes[index] = carry % 256;
    carry = Math.floor(carry / 256);
  }
  return ipaddr.fromByteArray(bytes).toString();
}

/** One spelling for each address, since IPv6 has many. Other text is returned as it is. */
export function canonicalAddress(text: string): string {
  return text.includes(':') && ipaddr.IPv6.isValid(text) ? ipaddr.IPv6.parse(text).toString() : text;
}
