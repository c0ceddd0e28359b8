import { isIPv4 } from 'node:net';
import { addressAt, sizeOf } from '../../system/cidr.ts';
import type { OpenStackSettings, PoolSettings } from '../openstack/settings.ts';
import { itemsOf } from './field-path.ts';
import type { Findings } from './findings.ts';
import { NOT_CONTACTED, readID, readPool, rehearsePool } from './openstack-pools.ts';
import { type PlatformContext, type PlatformPlan, planInstanceType, remarkUnused } from './platform.ts';
import type { PoolEntry } from './pools.ts';
import type { OpenStackConfig } from './schema.ts';
import { checkAddress, checkVips } from './vips.ts';
import { forbidden, invalid, required } from './wording.ts';

const PATH = ['platform', 'openstack'];
const DEFAULTS_PATH = [...PATH, 'defaultMachinePlatform'];
/** Upstream's place for the API in the machine network. */
const DEFAULT_VIP = 5;

const NO_INGRESS = "Slipway has no ingress router; the console is reached on the API's address";
const WITHOUT_EFFECT: Readonly<Partial<Record<keyof OpenStackConfig, string>>> = {
  ingressVIP: NO_INGRESS,
  ingressVIPs: NO_INGRESS,
  ingressFloatingIP: NO_INGRESS,
  dnsVIP: 'each host runs its own DNS server',
  dnsRecordsType: 'Slipway neither makes nor needs DNS records',
  bootstrapFlavor: 'there is no bootstrap machine',
  trunkSupport: 'Slipway makes no trunks',
  octaviaSupport: 'Slipway makes no load balancers',
};

function readImage({ clusterOSImage: image, clusterOSImageProperties }: OpenStackConfig, findings: Findings): string {
  const [path, advice] = [[...PATH, 'clusterOSImage'], 'the name or ID of a cloud image with cloud-init in Glance'];
  if (image === undefined) findings.refuse(path, required(advice));
  else if (/^\w+:\/\//.test(image)) findings.refuse(path, forbidden(`Slipway uploads no image; give ${advice}`));
  if (Object.keys(clusterOSImageProperties ?? {}).length > 0)
    findings.refuse([...PATH, 'clusterOSImageProperties'], forbidden('Slipway uploads no image; set them in Glance'));
  return image ?? '';
}

function readMachines(
  { machinesSubnet, controlPlanePort }: OpenStackConfig,
  findings: Findings,
): OpenStackSettings['machines'] {
  if (!controlPlanePort)
    return machinesSubnet
      ? { subnet: { id: readID(machinesSubnet, [...PATH, 'machinesSubnet'], findings) } }
      : undefined;
  const path = [...PATH, 'controlPlanePort'];
  if (machinesSubnet) findings.refuse(path, forbidden('machinesSubnet is set too; give only one of them'));
  const [first, ...others] = itemsOf(controlPlanePort.fixedIPs, path);
  const subnet = first?.item.subnet ?? {};
  if (others.length > 0 || !(subnet.id ?? subnet.name))
    findings.refuse([...path, 'fixedIPs'], invalid(undefined, 'must name exactly one subnet, by id or name'));
  return { network: controlPlanePort.network, subnet };
}

function readNetworking(
  config: OpenStackConfig,
  findings: Findings,
): Pick<OpenStackSettings, 'machines' | 'externalNetwork' | 'apiFloatingIP' | 'externalDNS'> {
  const { externalNetwork, lbFloatingIP, apiFloatingIP = lbFloatingIP } = config;
  for (const key of ['apiFloatingIP', 'ingressFloatingIP', 'lbFloatingIP'] as const)
    checkAddress(config[key], [...PATH, key], findings);
  if (lbFloatingIP !== undefined && lbFloatingIP !== apiFloatingIP)
    findings.refuse([...PATH, 'lbFloatingIP'], forbidden('it is the older name of apiFloatingIP, which differs'));
  const servers = itemsOf(config.externalDNS, [...PATH, 'externalDNS']);
  for (const { item, path } of servers) checkAddress(item, path, findings);

  const machines = readMachines(config, findings);
  if (machines && servers.length > 0)
    findings.refuse(
      [...PATH, 'externalDNS'],
      forbidden('Slipway does not change your subnet; set its name servers there'),
    );
  if (!machines && externalNetwork === undefined) {
    const detail = 'without it nothing could reach a new network; or give a subnet of your own as machinesSubnet';
    findings.refuse([...PATH, 'externalNetwork'], required(detail));
  }
  if (config.loadBalancer?.type === 'UserManaged')
    findings.refuse([...PATH, 'loadBalancer'], forbidden("on OpenStack the masters hold the API's address themselves"));
  return { machines, externalNetwork, apiFloatingIP, externalDNS: servers.map(({ item }) => item) };
}

function readVip(config: OpenStackConfig, hasOwnSubnet: boolean, context: PlatformContext): string | undefined {
  checkVips(config, 'openstack', context);
  const cidr = context.machineNetworks.find(({ family }) => family === 'IPv4')?.text;
  if (cidr === undefined) return undefined;
  const written = [...(config.apiVIPs ?? []), config.apiVIP].find((vip) => vip !== undefined && isIPv4(vip));
  const last = sizeOf(cidr) - 1;
  const vip = written ?? addressAt(cidr, Math.min(DEFAULT_VIP, last - 1));
  if ([0, last, ...(hasOwnSubnet ? [] : [1])].some((offset) => addressAt(cidr, offset) === vip)) {
    const detail = "must not be the machine network's own address, its gateway or its broadcast address";
    context.findings.refuse([...PATH, 'apiVIPs'], invalid(vip, detail));
  }
  return vip;
}

function readPools(config: OpenStackConfig, { pools, findings }: PlatformContext): OpenStackSettings['pools'] {
  const defaults = readPool(config.defaultMachinePlatform ?? {}, DEFAULTS_PATH, findings);
  const settle = ({ config: pool, path }: PoolEntry): PoolSettings => {
    const own = readPool(pool.platform?.openstack ?? {}, [...path, ...PATH], findings);
    const { flavor = config.computeFlavor ?? '', ...rest } = { ...defaults, ...own };
    if (flavor === '') findings.refuse([...path, ...PATH, 'type'], required("the flavor of the pool's servers"));
    return { flavor, networkIDs: [], securityGroupIDs: [], serverGroupPolicy: 'soft-anti-affinity', ...rest };
  };
  return { master: settle(pools.master), worker: settle(pools.worker) };
}

function rehearse(config: OpenStackConfig, { pools, findings }: PlatformContext): PlatformPlan {
  remarkUnused(config, PATH, ['computeFlavor', 'defaultMachinePlatform'], NOT_CONTACTED, findings);
  const defaults = {
    ...planInstanceType(config.computeFlavor, [...PATH, 'computeFlavor'], findings),
    ...rehearsePool(config.defaultMachinePlatform ?? {}, DEFAULTS_PATH, findings),
  };
  const [master, worker] = [pools.master, pools.worker].map(({ config: pool, path }) => ({
    ...defaults,
    ...rehearsePool(pool.platform?.openstack ?? {}, [...path, ...PATH], findings),
  }));
  return { master, worker };
}

/** A rehearsal reads the settings too, so as to say what a real install would refuse. */
export function planOpenStack(config: OpenStackConfig, context: PlatformContext): PlatformPlan {
  const { findings } = context;
  const cloud: OpenStackSettings = {
    cloud: config.cloud,
    region: config.region,
    image: readImage(config, findings),
    ...readNetworking(config, findings),
    pools: readPools(config, context),
  };
  const apiVIP = readVip(config, cloud.machines !== undefined, context);
  if (findings.rehearse) return rehearse(config, context);
  for (const [key, reason] of Object.entries(WITHOUT_EFFECT)) {
    if (config[key as keyof OpenStackConfig] !== undefined) findings.remark('not-exercised', [...PATH, key], reason);
  }
  return { nodes: 'real', apiVIP, cloud };
}
