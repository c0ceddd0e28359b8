// A Machine's ports. They are made ahead of its server, since Nova cannot give a port address pairs or tags.
import { InvalidConfiguration } from '../provider.ts';
import { byFilter } from './lookup.ts';
import { clusterTag, description, ensureTags } from './ownership.ts';
import { type Network, Networks, type Port, Ports, SecurityGroups, type Subnet, Subnets } from './resources.ts';
import type { Session } from './session.ts';
import type { Site } from './site.ts';
import type { ProviderSpec } from './spec.ts';

/** A port as the spec asks for it, whether under `networks` or under `ports`. */
interface Wanted extends Omit<ProviderSpec['ports'][number], 'networkID'> {
  readonly network: Network;
  readonly noClusterPairs?: boolean;
}

interface PlannedPort {
  readonly fields: { name: string; network_id: string } & Record<string, unknown>;
  readonly tags: readonly string[];
}

/** One port for each of the entry's subnets, or one on its network if it names none. */
async function portsOn(session: Session, site: Site, entry: ProviderSpec['networks'][number]): Promise<Wanted[]> {
  const { uuid, filter, subnets, fixedIp, portTags, noAllowedAddressPairs, ...binding } = entry;
  const isNamed = subnets.length === 0 || [uuid, ...Object.values(filter ?? {})].some(Boolean);
  const named = isNamed ? await byFilter(session, Networks, filter, { id: uuid }) : undefined;
  const portOn = (network: Network, subnet?: Subnet): Wanted => {
    // Left to itself, Neutron would choose any of the machine network's subnets.
    const subnetID = subnet?.id ?? (network.id === site.networkID ? site.subnetID : undefined);
    const fixedIPs = subnetID || fixedIp ? [{ subnetID, ipAddress: fixedIp }] : undefined;
    return {
      ...binding,
      network,
      fixedIPs,
      tags: portTags,
      allowedAddressPairs: [],
      noClusterPairs: noAllowedAddressPairs,
    };
  };
  if (named && subnets.length === 0) return [portOn(named)];
  return Promise.all(
    subnets.map(async (part) => {
      const subnet = await byFilter(session, Subnets, part.filter, { id: part.uuid, networkId: named?.id });
      const port = portOn(named ?? (await byFilter(session, Networks, { id: subnet.network_id })), subnet);
      return { ...port, tags: [...portTags, ...part.portTags], portSecurity: part.portSecurity ?? port.portSecurity };
    }),
  );
}

async function wantedPorts(session: Session, site: Site, { networks, ports }: ProviderSpec): Promise<Wanted[]> {
  const listed = ports.map(async ({ networkID, ...port }): Promise<Wanted> => {
    const network = await byFilter(session, Networks, { id: networkID });
    if (network.id !== site.networkID) return { ...port, network, noClusterPairs: true };
    return { ...port, network, fixedIPs: port.fixedIPs ?? [{ subnetID: site.subnetID }] };
  });
  return (await Promise.all([...networks.map((entry) => portsOn(session, site, entry)), ...listed])).flat();
}

function isSecured({ portSecurity, network }: Wanted): boolean {
  return portSecurity ?? network.port_security_enabled;
}

/** Without these a host would come up, and its pods would reach no other host's. */
function requireMachineNetwork({ networkID, subnetID }: Site, { primarySubnet }: ProviderSpec, wanted: Wanted[]): void {
  if (primarySubnet !== undefined && primarySubnet !== subnetID)
    throw new InvalidConfiguration(`primarySubnet must be ${subnetID}, which all of the cluster's hosts share`);
  const primary = wanted.find(
    ({ network, fixedIPs = [] }) =>
      network.id === networkID && fixedIPs.some((fixed) => (fixed.subnetID ?? subnetID) === subnetID),
  );
  if (!primary) throw new InvalidConfiguration(`networks must have a port on the cluster's subnet, ${subnetID}`);
  if (primary.noClusterPairs && isSecured(primary))
    throw new InvalidConfiguration("noAllowedAddressPairs on the cluster's subnet would cut off the host's pods");
}

/**
 * Port security drops whatever a host sends from, or is sent at, an address that is not its port's. Pods keep their own
 * addresses between hosts, and any master may hold the VIP, so both are allowed as address pairs. The VIP must be a
 * single address there: only then does OVN take the VIP's own port for a virtual one, and follow it between hosts.
 */
export async function planPorts(
  session: Session,
  site: Site,
  { name, isMaster }: { name: string; isMaster: boolean },
  spec: ProviderSpec,
): Promise<PlannedPort[]> {
  const { projectID } = site;
  const [wanted, groups] = await Promise.all([
    wantedPorts(session, site, spec),
    Promise.all(
      spec.securityGroups.map(({ uuid, name: called, filter }) => {
        const within = (uuid ?? filter?.id ?? filter?.tenantId) ? {} : { projectId: projectID };
        return byFilter(session, SecurityGroups, within, filter, { id: uuid, name: called });
      }),
    ),
  ]);
  requireMachineNetwork(site, spec, wanted);
  const clusterPairs = [site.podNetwork, ...(isMaster ? [site.apiVIP] : [])].map((ip_address) => ({ ip_address }));

  return wanted.map((port, index) => {
    // Neutron refuses groups and pairs on a port without security, so there it gets only those that name it.
    const secured = isSecured(port);
    const pairs = [
      ...(secured && !port.noClusterPairs ? clusterPairs : []),
      ...port.allowedAddressPairs.map(({ ipAddress, macAddress }) => ({
        ip_address: ipAddress,
        mac_address: macAddress,
      })),
    ];
    const inherited = secured && groups.length > 0 ? [...new Set(groups.map(({ id }) => id))] : undefined;
    const fields = {
      name: `${name}-${port.nameSuffix ?? index}`,
      description: description(site.infraID, name),
      network_id: port.network.id,
      fixed_ips: port.fixedIPs?.map(({ subnetID, ipAddress }) => ({ subnet_id: subnetID, ip_address: ipAddress })),
      mac_address: port.macAddress,
      admin_state_up: port.adminStateUp,
      port_security_enabled: port.portSecurity,
      security_groups: port.securityGroups ?? inherited,
      allowed_address_pairs: pairs.length > 0 ? pairs : undefined,
      'binding:vnic_type': port.vnicType,
      'binding:profile': port.profile,
    };
    return { fields, tags: [clusterTag(site.infraID), ...spec.tags, ...port.tags] };
  });
}

export async function portsMadeFor(session: Session, { infraID }: Site, machine: string): Promise<Port[]> {
  const mark = description(infraID, machine);
  return (await session.listOwn(Ports, { description: mark })).filter((port) => port.description === mark);
}

/** Keeps what an earlier attempt made as far as it fits the plan, and makes the rest. */
export async function ensurePorts(
  session: Session,
  site: Site,
  machine: string,
  planned: readonly PlannedPort[],
): Promise<Port[]> {
  const spare = new Set(await portsMadeFor(session, site, machine));
  const ports: Port[] = [];
  for (const { fields, tags } of planned) {
    const port =
      [...spare].find(({ name, network_id }) => name === fields.name && network_id === fields.network_id) ??
      (await session.create(Ports, fields));
    spare.delete(port);
    await ensureTags(session, Ports, port, tags);
    ports.push(port);
  }
  for (const port of spare) await session.delete(Ports, port);
  return ports;
}
