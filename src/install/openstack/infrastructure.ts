// What all of a cluster's hosts share. Each step looks before it makes, so any of them may be cut off and run again.
import { byFilter, byNameOrID } from '../../providers/openstack/lookup.ts';
import {
  FloatingIPs,
  Networks,
  type Port,
  Ports,
  Routers,
  ServerGroups,
  type Subnet,
  Subnets,
} from '../../providers/openstack/resources.ts';
import { pathTo, type Session } from '../../providers/openstack/session.ts';
import { addressAt, addressOf, sizeOf } from '../../system/cidr.ts';
import { ensureFirewall } from './firewall.ts';
import type { Holdings } from './holdings.ts';
import { type Blueprint, nameOf, ROLES } from './settings.ts';

export async function usersSubnet(
  session: Session,
  { network, subnet }: NonNullable<Blueprint['machines']>,
): Promise<Subnet> {
  const networkId = network && (await byFilter(session, Networks, network)).id;
  return byFilter(session, Subnets, subnet, { networkId });
}

/** All but the gateway and the VIP, which the subnet's own DHCP ports might otherwise take first. */
export function allocationPools(cidr: string, apiVIP: string): { start: string; end: string }[] {
  const numberOf = (address: string): number => Buffer.from(address.split('.').map(Number)).readUInt32BE();
  const vip = numberOf(apiVIP) - numberOf(addressOf(cidr));
  const ranges = [
    [2, vip - 1],
    [vip + 1, sizeOf(cidr) - 2],
  ] as const;
  return ranges
    .filter(([from, to]) => from <= to)
    .map(([from, to]) => ({ start: addressAt(cidr, from), end: addressAt(cidr, to) }));
}

async function ensureSubnet(holdings: Holdings, externalID: string | undefined): Promise<Subnet> {
  const { session, blueprint } = holdings;
  const { machineNetwork: cidr, apiVIP, externalDNS } = blueprint;
  const network = await holdings.ensure(Networks, { name: nameOf(blueprint, 'openshift') });
  const subnet = await holdings.ensure(Subnets, {
    name: nameOf(blueprint, 'nodes'),
    network_id: network.id,
    ip_version: 4,
    cidr,
    allocation_pools: allocationPools(cidr, apiVIP),
    dns_nameservers: externalDNS,
  });
  const router = await holdings.ensure(Routers, {
    name: nameOf(blueprint, 'external-router'),
    external_gateway_info: { network_id: externalID },
  });
  if ((await session.list(Ports, { device_id: router.id, network_id: network.id })).length === 0) {
    const purpose = `connect router ${router.name} to subnet ${subnet.name}`;
    await session.put(pathTo(Routers, router.id, 'add_router_interface'), purpose, { subnet_id: subnet.id });
  }
  return subnet;
}

/** Gives the address by which the VIP is reached from outside. */
async function expose(holdings: Holdings, vip: Port, externalID: string | undefined): Promise<string> {
  const { session, blueprint } = holdings;
  const { apiFloatingIP: floating_ip_address, apiVIP } = blueprint;
  if (floating_ip_address === undefined && externalID === undefined) return apiVIP;
  const [floating] =
    floating_ip_address === undefined
      ? [await holdings.ensure(FloatingIPs, { floating_network_id: externalID, port_id: vip.id })]
      : await session.listOwn(FloatingIPs, { floating_ip_address });
  if (!floating) throw new Error(`floating IP ${floating_ip_address} no longer exists`);
  if (floating.port_id !== vip.id) {
    const purpose = `attach floating IP ${floating.floating_ip_address}`;
    await session.put(pathTo(FloatingIPs, floating.id), purpose, { floatingip: { port_id: vip.id } });
  }
  return floating.floating_ip_address;
}

async function ensureServerGroups(holdings: Holdings): Promise<void> {
  const { session, blueprint } = holdings;
  const existing = (await holdings.serverGroups()).map(({ name }) => name);
  for (const role of ROLES.filter((one) => !existing.includes(nameOf(blueprint, one))))
    await session.create(ServerGroups, {
      name: nameOf(blueprint, role),
      policies: [blueprint.pools[role].serverGroupPolicy],
    });
}

export async function ensureInfrastructure(holdings: Holdings): Promise<{ subnet: Subnet; apiHost: string }> {
  const { session, blueprint } = holdings;
  const { machines, externalNetwork, apiVIP } = blueprint;
  const external = externalNetwork === undefined ? undefined : await byNameOrID(session, Networks, externalNetwork);
  const subnet = await (machines ? usersSubnet(session, machines) : ensureSubnet(holdings, external?.id));
  const masters = await ensureFirewall(holdings);
  const { port_security_enabled } = await byNameOrID(session, Networks, subnet.network_id);
  // No server is ever attached to it. It keeps the address from others, and takes the floating IP.
  const vip = await holdings.ensure(Ports, {
    name: nameOf(blueprint, 'api-port'),
    network_id: subnet.network_id,
    fixed_ips: [{ subnet_id: subnet.id, ip_address: apiVIP }],
    security_groups: port_security_enabled ? [masters.id] : undefined,
  });
  await ensureServerGroups(holdings);
  return { subnet, apiHost: await expose(holdings, vip, external?.id) };
}
