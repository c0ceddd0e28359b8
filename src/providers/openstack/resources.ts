// The kinds of OpenStack that Slipway uses, with the fields that it reads.
import * as z from 'zod';
import type { Service } from './keystone.ts';

export interface Resource {
  readonly id: string;
  readonly name: string;
}

export interface Collection<T extends Resource = Resource> {
  readonly service: Service;
  /** What people call one of them. */
  readonly noun: string;
  readonly path: string;
  /** Where the list with all fields is, if not at `path`. */
  readonly listPath?: string;
  /** The key around one of them in a request or a reply. With an `s` it is the key around a list. */
  readonly key: string;
  /** Its lists have no links to their next page. */
  readonly pagedByOffset?: boolean;
  readonly schema: z.ZodType<T>;
}

export type ItemOf<C> = C extends Collection<infer T> ? T : never;

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');
const named = z.object({ id: z.string(), name: text });
const tags = z.array(z.string()).default([]);
const networked = named.extend({ description: text, tags, project_id: text });
/** Any of Neutron's resources. */
export type Networked = z.output<typeof networked>;

function neutron<T extends Resource>(
  key: string,
  schema: z.ZodType<T>,
  noun = key.replaceAll('_', ' '),
): Collection<T> {
  return { service: 'network', noun, key, path: `${key.replaceAll('_', '-')}s`, schema };
}

function nova<T extends Resource>(key: string, schema: z.ZodType<T>): Collection<T> {
  return { service: 'compute', noun: key, key, path: `${key}s`, listPath: `${key}s/detail`, schema };
}

export const Networks = neutron(
  'network',
  networked.extend({
    subnets: z.array(z.string()),
    'router:external': z.boolean().default(false),
    port_security_enabled: z.boolean().default(true),
  }),
);
export const Subnets = neutron(
  'subnet',
  networked.extend({ network_id: z.string(), cidr: z.string(), gateway_ip: text }),
);
export const Routers = neutron(
  'router',
  networked.extend({ external_gateway_info: z.object({ network_id: z.string() }).nullish() }),
);
export const Ports = neutron(
  'port',
  networked.extend({
    network_id: z.string(),
    device_id: text,
    device_owner: text,
    fixed_ips: z.array(z.object({ subnet_id: z.string(), ip_address: z.string() })),
  }),
);
export const FloatingIPs = neutron(
  'floatingip',
  networked.extend({ floating_ip_address: z.string(), port_id: text }),
  'floating IP',
);
export const Rules = neutron(
  'security_group_rule',
  named.extend({
    direction: z.string(),
    protocol: z.string().nullable(),
    port_range_min: z.number().nullable(),
    remote_ip_prefix: z.string().nullable(),
    remote_group_id: z.string().nullable(),
  }),
);
export const SecurityGroups = neutron(
  'security_group',
  networked.extend({ security_group_rules: z.array(Rules.schema) }),
);

export const Servers = nova(
  'server',
  named.extend({
    status: z.string(),
    updated: text,
    tags,
    metadata: z.record(z.string(), z.string()).default({}),
    flavor: z.object({ original_name: text }),
    fault: z.object({ message: z.string() }).optional(),
    addresses: z.record(z.string(), z.array(z.object({ addr: z.string(), 'OS-EXT-IPS:type': text }))).default({}),
    'OS-EXT-AZ:availability_zone': text,
    'OS-EXT-STS:task_state': text,
  }),
);
export const Flavors = nova('flavor', named.extend({ vcpus: z.number(), ram: z.number(), disk: z.number() }));
export const ServerGroups: Collection<Resource & { policies: string[] }> = {
  service: 'compute',
  noun: 'server group',
  key: 'server_group',
  path: 'os-server-groups',
  pagedByOffset: true,
  schema: named.extend({ policies: z.array(z.string()) }),
};

export const Images: Collection<Resource & { status: string; min_ram: number; min_disk: number }> = {
  service: 'image',
  noun: 'image',
  key: 'image',
  path: 'images',
  schema: named.extend({ status: z.string(), min_ram: z.number(), min_disk: z.number() }),
};

export type Network = ItemOf<typeof Networks>;
export type Subnet = ItemOf<typeof Subnets>;
export type Port = ItemOf<typeof Ports>;
export type Server = ItemOf<typeof Servers>;
export type Flavor = ItemOf<typeof Flavors>;
export type SecurityGroup = ItemOf<typeof SecurityGroups>;

export function isBeingDeleted(server: Server): boolean {
  return server['OS-EXT-STS:task_state'] === 'deleting' && server.status !== 'ERROR';
}
