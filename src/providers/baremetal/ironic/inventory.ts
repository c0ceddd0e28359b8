// What inspection found, in a BareMetalHost's terms.
import * as z from 'zod';
import type { Hardware } from '../../../api/baremetal.ts';
import type { IronicNode, Port } from './node.ts';

/** The ramdisk sends null, or nothing, for what it does not know, and one odd field is no reason to lose the rest. */
const maybe = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const text = maybe(z.string().min(1));
const number = maybe(z.coerce.number().positive());
const whole = maybe(z.coerce.number().int().positive());
const texts = <const K extends string>(...keys: K[]): Record<K, typeof text> =>
  Object.fromEntries(keys.map((key) => [key, text])) as Record<K, typeof text>;

const networkInterface = z.object({
  ...texts('name', 'mac_address', 'ipv4_address', 'ipv6_address', 'vendor', 'product'),
  speed_mbps: whole,
});
const disk = z.object({
  ...texts('name', 'by_path', 'model', 'vendor', 'serial', 'hctl', 'wwn', 'wwn_with_extension', 'wwn_vendor_extension'),
  size: whole,
  rotational: maybe(z.boolean()),
});
const inventory = z.object({
  hostname: text,
  interfaces: z.array(networkInterface).catch([]),
  disks: z.array(disk).catch([]),
  memory: maybe(z.object({ physical_mb: whole })),
  cpu: maybe(
    z.object({
      ...texts('architecture', 'model_name'),
      count: whole,
      frequency: number,
      flags: maybe(z.array(z.string())),
    }),
  ),
  system_vendor: maybe(
    z.object({
      ...texts('manufacturer', 'product_name', 'serial_number'),
      firmware: maybe(z.object(texts('vendor', 'version', 'build_date'))),
    }),
  ),
});

type Nic = NonNullable<Hardware['nics']>[number];

/** As upstream has it, an interface with an address of each family is listed twice. */
function nicsOf(found: z.output<typeof networkInterface>, ports: readonly Port[]): Nic[] {
  const { name, ipv4_address, ipv6_address, speed_mbps } = found;
  const mac = found.mac_address?.toLowerCase();
  const nic = {
    name,
    mac,
    model: [found.vendor, found.product].filter(Boolean).join(' ') || undefined,
    speedGbps: speed_mbps && Math.floor(speed_mbps / 1000),
    pxe: ports.some(({ address, pxe_enabled }) => address === mac && pxe_enabled),
  };
  const ips = [ipv4_address, ipv6_address].filter((ip) => ip !== undefined && !/^fe80:/i.test(ip));
  return ips.length > 0 ? ips.map((ip) => ({ ...nic, ip })) : [nic];
}

function storageOf(found: z.output<typeof disk>): NonNullable<Hardware['storage']>[number] {
  const { name, by_path, model, vendor, hctl, wwn, rotational } = found;
  const solid = name?.startsWith('/dev/nvme') ? 'NVME' : 'SSD';
  return {
    name: by_path ?? name,
    alternateNames: [name, by_path].filter((one) => one !== undefined),
    type: rotational ? 'HDD' : solid,
    sizeBytes: found.size,
    serialNumber: found.serial,
    wwnWithExtension: found.wwn_with_extension,
    wwnVendorExtension: found.wwn_vendor_extension,
    ...{ model, vendor, hctl, wwn, rotational },
  };
}

/** An older Ironic keeps no inventory of an inspection through Redfish, but only properties and ports. */
function inventoryIn({ properties }: Pick<IronicNode, 'properties'>, ports: readonly Port[]): object {
  return {
    cpu: { architecture: properties.cpu_arch, count: properties.cpus },
    memory: { physical_mb: properties.memory_mb },
    interfaces: ports.map(({ address }) => ({ mac_address: address })),
  };
}

export function hardwareOf(
  reported: object | undefined,
  node: Pick<IronicNode, 'properties'>,
  ports: readonly Port[],
): Hardware {
  const found = inventory.parse(reported ?? inventoryIn(node, ports));
  const { cpu, system_vendor: vendor } = found;
  const bios = vendor?.firmware;
  return {
    hostname: found.hostname,
    ramMebibytes: found.memory?.physical_mb,
    cpu: cpu && {
      arch: cpu.architecture,
      model: cpu.model_name,
      count: cpu.count,
      clockMegahertz: cpu.frequency,
      flags: cpu.flags,
    },
    nics: found.interfaces.flatMap((one) => nicsOf(one, ports)),
    storage: found.disks.map(storageOf),
    systemVendor: vendor && {
      manufacturer: vendor.manufacturer,
      productName: vendor.product_name,
      serialNumber: vendor.serial_number,
    },
    firmware: bios && { bios: { vendor: bios.vendor, version: bios.version, date: bios.build_date } },
  };
}
