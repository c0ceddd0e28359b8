import { isIPv6 } from 'node:net';
import type { Address } from '../../api/core.ts';
import { labelValue } from '../../api/label-value.ts';
import { printable } from '../../system/text.ts';
import type { Instance } from '../provider.ts';
import { machineOf } from './ownership.ts';
import type { Port, Server } from './resources.ts';
import type { Site } from './site.ts';

const PROVIDER_ID = 'openstack:///';

/** In any state that is not listed, such as a reboot or a migration, the host runs or is about to. */
const STATES: Readonly<Record<string, Instance['state']>> = {
  BUILD: 'starting',
  REBUILD: 'starting',
  ERROR: 'error',
  SHUTOFF: 'stopped',
  PAUSED: 'stopped',
  SUSPENDED: 'stopped',
  RESCUE: 'stopped',
  SHELVED: 'stopped',
  SHELVED_OFFLOADED: 'stopped',
};

export function serverIdIn(providerID: string | undefined): string | undefined {
  return providerID?.startsWith(PROVIDER_ID) ? providerID.slice(PROVIDER_ID.length) : undefined;
}

/**
 * The address on the cluster's subnet comes first, and the rest in an order that never changes. Nova's own list is of
 * no use for that: it goes by the networks' names, which need not even differ.
 */
function ipAddresses({ subnetID }: Site, server: Server, ports: readonly Port[]): Address[] {
  const rank = ({ subnet_id, ip_address }: Port['fixed_ips'][number]): string =>
    [subnet_id === subnetID ? 0 : 1, isIPv6(ip_address) ? 6 : 4, subnet_id, ip_address].join(' ');
  const fixed = ports.flatMap(({ fixed_ips }) => fixed_ips).sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
  // Nova attaches the ports one by one, and until this one is among them another would pass for the primary.
  if (fixed[0]?.subnet_id !== subnetID) return [];
  const floating = Object.values(server.addresses)
    .flat()
    .flatMap((entry) => (entry['OS-EXT-IPS:type'] === 'floating' ? entry.addr : []));
  return [
    ...fixed.map(({ ip_address: address }) => ({ type: 'InternalIP', address })),
    ...floating.sort().map((address) => ({ type: 'ExternalIP', address })),
  ];
}

export function instanceOf(site: Site, server: Server, ports: readonly Port[]): Instance {
  const { id, name, status, fault, flavor } = server;
  const state = STATES[status] ?? 'running';
  const names = ['Hostname', 'InternalDNS'].map((type) => ({ type, address: machineOf(server) }));
  const addresses = [...ipAddresses(site, server, ports), ...names];
  const why = state === 'error' && fault ? `: ${fault.message}` : '';
  return {
    providerID: PROVIDER_ID + id,
    addresses,
    identities: addresses,
    state,
    message: state === 'running' ? undefined : printable(`Nova has server ${name} in state ${status}${why}`.trim()),
    type: labelValue(flavor.original_name),
    region: labelValue(site.region),
    zone: labelValue(server['OS-EXT-AZ:availability_zone']),
  };
}
