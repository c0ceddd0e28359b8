// The names and addresses of a cluster's bridges and links, and the `ip` commands that make them.
import { createHash } from 'node:crypto';
import ipaddr from 'ipaddr.js';
import { isIPv6 } from '../../../node/agent/network-plan.ts';
import { addressAt, addressOf, prefixOf } from '../../../system/cidr.ts';
import type { NetworkInterface } from '../driver.ts';

/** The first address of the network that `cidr` is in, with the same prefix length. */
function gatewayOf(cidr: string): string {
  const network = (isIPv6(cidr) ? ipaddr.IPv6 : ipaddr.IPv4).networkAddressFromCIDR(cidr).toString();
  return `${addressAt(`${network}/${prefixOf(cidr)}`, 1)}/${prefixOf(cidr)}`;
}

/** Follows from the addresses, so that what neighbours remember stays true when a host reboots or is replaced. */
function hardwareId(cidrs: readonly string[]): string {
  return `02${createHash('sha256').update(cidrs.join()).digest('hex').slice(0, 10)}`;
}

function macOf(cidrs: readonly string[]): string {
  return hardwareId(cidrs).replace(/..(?!$)/g, '$&:');
}

export function bridgeOf({ network }: NetworkInterface): string {
  return `net${network}`;
}

/** The bridge's end of a host's link. */
export function portOf({ cidrs }: NetworkInterface): string {
  return `v${hardwareId(cidrs)}`;
}

function addressing(device: string, cidrs: readonly string[]): string[][] {
  return [
    ...cidrs.map((cidr) => ['address', 'replace', cidr, 'dev', device, ...(isIPv6(cidr) ? ['nodad'] : [])]),
    ['link', 'set', device, 'up'],
  ];
}

/** In the switch, which has the links `existing`: makes the interface's bridge. */
export function bridgeCommands(nic: NetworkInterface, existing: readonly string[]): string[][] {
  const [bridge, gateways] = [bridgeOf(nic), nic.cidrs.map(gatewayOf)];
  return [
    ...(existing.includes(bridge) ? [] : [['link', 'add', bridge, 'address', macOf(gateways), 'type', 'bridge']]),
    ...addressing(bridge, gateways),
  ];
}

/** In a host: makes its interfaces, with their other ends in the switch. Only the machine network is a way out. */
export function interfaceCommands(interfaces: readonly NetworkInterface[], switchNamespace: string): string[][] {
  const commands = interfaces.flatMap((nic) => {
    const device = `eth${nic.network}`;
    const peer = ['peer', 'name', portOf(nic), 'netns', switchNamespace];
    const gateways = nic.network === 0 ? nic.cidrs.map((cidr) => addressOf(gatewayOf(cidr))) : [];
    return [
      ['link', 'add', device, 'address', macOf(nic.cidrs), 'type', 'veth', ...peer],
      ...addressing(device, nic.cidrs),
      ...gateways.map((gateway) => ['route', 'add', 'default', 'via', gateway]),
    ];
  });
  return [['link', 'set', 'lo', 'up'], ...commands];
}
