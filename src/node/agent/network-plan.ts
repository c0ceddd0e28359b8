// What a host's pod network should be. Each pod hangs on a routed link of its own, so no bridge, and no
// br_netfilter, is needed; other nodes' pods are one hop away on the machine network.
import ipaddr from 'ipaddr.js';
import type { Node } from '../../api/core.ts';
import type { ClusterNetworks } from '../join-config.ts';
import { HostPath } from './layout.ts';

export interface Route {
  readonly dst: string;
  readonly gateway: string;
}

export function isIPv6(addressOrCidr: string): boolean {
  return addressOrCidr.includes(':');
}

export function podCidrsOf(node: Node | undefined): string[] {
  return node?.spec?.podCIDRs ?? [];
}

function within(cidr: string, network: string): boolean {
  const [[address, bits], range] = [ipaddr.parseCIDR(cidr), ipaddr.parseCIDR(network)];
  return isIPv6(cidr) === isIPv6(network) && bits >= range[1] && address.match(range);
}

/** A route to each other node's pods. A Node can draw only traffic for the cluster network to itself. */
export function routesTo(nodes: readonly Node[], self: string, { clusterNetworks }: ClusterNetworks): Route[] {
  return nodes
    .filter((node) => node.metadata.name !== self)
    .flatMap((node) =>
      podCidrsOf(node).flatMap((dst) => {
        const gateway = node.status?.addresses?.find(
          ({ type, address }) => type === 'InternalIP' && ipaddr.isValid(address) && isIPv6(address) === isIPv6(dst),
        )?.address;
        return gateway && clusterNetworks.some(({ cidr }) => within(dst, cidr)) ? [{ dst, gateway }] : [];
      }),
    );
}

/** The arguments for `ip route` that turn the current routes into the wanted ones. */
export function routeChanges(current: readonly Route[], wanted: readonly Route[]): string[][] {
  const gateways = new Map(current.map(({ dst, gateway }) => [dst, gateway]));
  const kept = new Set(wanted.map(({ dst }) => dst));
  return [
    ...current.filter(({ dst }) => !kept.has(dst)).map(({ dst }) => ['delete', dst]),
    ...wanted
      .filter(({ dst, gateway }) => gateways.get(dst) !== gateway)
      .map(({ dst, gateway }) => ['replace', dst, 'via', gateway]),
  ];
}

export function cniConfig(podCidrs: readonly string[]): object {
  const ipam = {
    type: 'host-local',
    dataDir: HostPath.podAddresses,
    ranges: podCidrs.map((subnet) => [{ subnet }]),
    routes: podCidrs.map((cidr) => ({ dst: isIPv6(cidr) ? '::/0' : '0.0.0.0/0' })),
  };
  return {
    cniVersion: '0.4.0',
    name: 'slipway',
    plugins: [
      { type: 'ptp', ipMasq: false, ipam },
      { type: 'portmap', capabilities: { portMappings: true } },
    ],
  };
}

/** Pods keep their own address towards other pods, and take the node's towards everything else. */
export function masqueradeRules(podCidrs: readonly string[], { clusterNetworks }: ClusterNetworks): string {
  const match = (side: string, cidr: string): string => `${isIPv6(cidr) ? 'ip6' : 'ip'} ${side} ${cidr}`;
  return [
    'add table inet slipway',
    'add chain inet slipway postrouting { type nat hook postrouting priority 110; }',
    'flush chain inet slipway postrouting',
    ...clusterNetworks.map(({ cidr }) => `add rule inet slipway postrouting ${match('daddr', cidr)} return`),
    ...podCidrs.map((cidr) => `add rule inet slipway postrouting ${match('saddr', cidr)} masquerade`),
  ].join('; ');
}
