// Whether the cloud has what the install-config names, and whether that can work. Nothing is changed.
import * as z from 'zod';
import { byFilter, byNameOrID } from '../../providers/openstack/lookup.ts';
import { isOwned } from '../../providers/openstack/ownership.ts';
import {
  type Flavor,
  Flavors,
  FloatingIPs,
  Images,
  type ItemOf,
  Networks,
  Ports,
  SecurityGroups,
  Subnets,
} from '../../providers/openstack/resources.ts';
import { microversionFor } from '../../providers/openstack/servers.ts';
import { InvalidConfiguration } from '../../providers/provider.ts';
import { type InputProblem, InvalidInput } from '../../system/errors.ts';
import { printable } from '../../system/text.ts';
import { networkOf, overlap } from '../config/cidr.ts';
import type { Role } from '../plan.ts';
import type { Holdings } from './holdings.ts';
import { usersSubnet } from './infrastructure.ts';
import { requireQuota } from './quota.ts';
import type { PoolSettings } from './settings.ts';

const POOL_PATHS = { master: 'controlPlane.platform.openstack', worker: 'compute[0].platform.openstack' };
/** In GiB, for the system, a release and its images. */
const LEAST_DISK = 10;
const zoneList = z.object({
  availabilityZoneInfo: z.array(z.object({ zoneName: z.string(), zoneState: z.object({ available: z.boolean() }) })),
});

type Image = ItemOf<typeof Images>;
/** Runs one check, and notes under `path` what it refuses. */
type Attempt = <T>(path: string, check: () => Promise<T>) => Promise<T | undefined>;

function refuseIf(isWrong: unknown, message: string): void {
  if (isWrong) throw new InvalidConfiguration(message);
}

async function checkImage({ session, blueprint }: Holdings): Promise<Image> {
  const image = await byNameOrID(session, Images, blueprint.image);
  refuseIf(image.status !== 'active', `image ${image.name} is ${image.status}, not active`);
  return image;
}

function checkFit({ name, ram, disk }: Flavor, { rootVolume }: PoolSettings, image: Image | undefined): void {
  const size = rootVolume?.diskSize ?? disk;
  refuseIf(size === 0, `flavor ${name} has no disk; choose another, or set rootVolume`);
  refuseIf(size < LEAST_DISK, `the root disk has ${size} GiB, and a host needs ${LEAST_DISK}`);
  if (!image) return;
  refuseIf(
    ram < image.min_ram,
    `flavor ${name} has ${ram} MiB of memory, and image ${image.name} needs ${image.min_ram}`,
  );
  refuseIf(size < image.min_disk, `the root disk has ${size} GiB, and image ${image.name} needs ${image.min_disk}`);
}

async function checkZone({ session }: Holdings, zone: string | undefined): Promise<void> {
  if (zone === undefined) return;
  const listed = await session.call('compute', 'os-availability-zone', zoneList, { purpose: 'list zones' });
  const zones = listed.availabilityZoneInfo.flatMap(({ zoneName, zoneState }) => (zoneState.available ? zoneName : []));
  refuseIf(!zones.includes(zone), `there is no available zone "${zone}"; there are ${zones.join(', ')}`);
}

/** A host with two routes to one address would send some of the cluster's traffic the wrong way. */
async function checkAdditionalNetwork({ session, blueprint }: Holdings, id: string): Promise<void> {
  const { machineNetwork, podNetwork, serviceNetwork } = blueprint;
  const network = await byFilter(session, Networks, { id });
  refuseIf(network.subnets.length === 0, `network ${id} has no subnet`);
  for (const { cidr } of await session.list(Subnets, { network_id: network.id })) {
    const clash = [machineNetwork, podNetwork, serviceNetwork].find((own) => overlap(networkOf(own), networkOf(cidr)));
    refuseIf(clash, `subnet ${cidr} of network ${id} overlaps the cluster's ${clash}`);
  }
}

async function checkPool(
  holdings: Holdings,
  role: Role,
  image: Image | undefined,
  attempt: Attempt,
): Promise<Flavor | undefined> {
  const { session, blueprint } = holdings;
  const [pool, path] = [blueprint.pools[role], POOL_PATHS[role]];
  const [flavor] = await Promise.all([
    attempt(`${path}.type`, async () => {
      const found = await byNameOrID(session, Flavors, pool.flavor);
      checkFit(found, pool, image);
      return found;
    }),
    attempt(`${path}.zones`, () => checkZone(holdings, pool.zone)),
    ...pool.networkIDs.map((id, index) =>
      attempt(`${path}.additionalNetworkIDs[${index}]`, () => checkAdditionalNetwork(holdings, id)),
    ),
    ...pool.securityGroupIDs.map((id, index) =>
      attempt(`${path}.additionalSecurityGroupIDs[${index}]`, () => byFilter(session, SecurityGroups, { id })),
    ),
    session.requireMicroversion(microversionFor(pool)),
  ]);
  return flavor;
}

async function checkExternalNetwork({ session, blueprint: { externalNetwork } }: Holdings): Promise<void> {
  if (externalNetwork === undefined) return;
  const network = await byNameOrID(session, Networks, externalNetwork);
  refuseIf(!network['router:external'], `network ${network.name} is not an external network`);
}

async function checkSubnet({ session, blueprint }: Holdings): Promise<void> {
  const { machines, machineNetwork, apiVIP, infraID } = blueprint;
  if (!machines) return;
  const { id, cidr, gateway_ip, network_id } = await usersSubnet(session, machines);
  refuseIf(cidr !== machineNetwork, `the subnet is ${cidr}, but networking.machineNetwork is ${machineNetwork}`);
  const ports = await session.list(Ports, { network_id, fixed_ips: `ip_address=${apiVIP}` });
  const holder = ports.find(
    (port) => !isOwned(infraID, port) && port.fixed_ips.some(({ subnet_id }) => subnet_id === id),
  );
  const taken = gateway_ip === apiVIP ? "is the subnet's gateway" : holder && `belongs to port ${holder.id}`;
  refuseIf(taken, `the API's address ${apiVIP} ${taken}; set apiVIPs to a free one`);
}

/** Neutron would move it from the port that it serves without a word. */
async function checkFloatingIP({ session, blueprint }: Holdings): Promise<void> {
  const { apiFloatingIP: floating_ip_address, infraID } = blueprint;
  if (floating_ip_address === undefined) return;
  const [floating] = await session.listOwn(FloatingIPs, { floating_ip_address });
  refuseIf(!floating, `the project has no floating IP ${floating_ip_address}`);
  if (!floating?.port_id) return;
  const port = await session.get(Ports, floating.port_id);
  refuseIf(
    !port || !isOwned(infraID, port),
    `floating IP ${floating_ip_address} is in use by port ${floating.port_id}`,
  );
}

/** Throws all that is wrong with the config at once or, if nothing is, every quota that is too low. */
export async function checkCloud(holdings: Holdings, file: string): Promise<void> {
  const problems: InputProblem[] = [];
  const attempt: Attempt = (path, check) =>
    check().catch((error: unknown) => {
      if (!(error instanceof InvalidConfiguration)) throw error;
      problems.push({ file, path, message: printable(error.message) });
      return undefined;
    });
  const image = await attempt('platform.openstack.clusterOSImage', () => checkImage(holdings));
  const [master, worker] = await Promise.all([
    checkPool(holdings, 'master', image, attempt),
    checkPool(holdings, 'worker', image, attempt),
    attempt('platform.openstack.externalNetwork', () => checkExternalNetwork(holdings)),
    attempt('platform.openstack.machinesSubnet', () => checkSubnet(holdings)),
    attempt('platform.openstack.apiFloatingIP', () => checkFloatingIP(holdings)),
  ]);
  if (problems.length > 0 || !master || !worker)
    throw new InvalidInput(
      'InvalidInstallConfig',
      problems.toSorted((a, b) => a.path.localeCompare(b.path)),
    );
  await requireQuota(holdings, { master, worker });
}
