// OpenShift's OpenstackProviderSpec. A field that is not carried out is refused by name.
import * as z from 'zod';
import type { Machine } from '../../api/machine.ts';
import { parseProviderSpec } from '../read-spec.ts';
import { CLOUD_NAME, CREDENTIALS } from './site.ts';

/** Go writes an unset field as its zero value, so an empty text means none. */
const text = z
  .string()
  .transform((value) => value || undefined)
  .optional();
const texts = z.array(z.string().min(1));
const tags = z.array(z.string().regex(/^[^,/]{1,60}$/, 'a tag has 1 to 60 characters, and no comma or slash'));

function refused(reason: string): z.ZodOptional<z.ZodUnknown> {
  const isUnset = (value: unknown): boolean => !value || (typeof value === 'object' && Object.keys(value).length === 0);
  return z.unknown().refine(isUnset, `not supported: ${reason}`).optional();
}

const filter = z.strictObject({
  id: text,
  name: text,
  description: text,
  projectId: text,
  tenantId: text,
  tags: text,
  tagsAny: text,
  notTags: text,
  notTagsAny: text,
});
const subnetFilter = filter.extend({
  networkId: text,
  cidr: text,
  gateway_ip: text,
  ipVersion: z.int().optional(),
  ipv6AddressMode: text,
  ipv6RaMode: text,
  subnetpoolId: text,
});
export type Filter = z.output<typeof subnetFilter>;

const binding = {
  vnicType: text,
  profile: z.record(z.string(), z.string()).optional(),
  portSecurity: z.boolean().optional(),
};

const network = z.strictObject({
  ...binding,
  uuid: text,
  filter: filter.optional(),
  fixedIp: text,
  noAllowedAddressPairs: z.boolean().optional(),
  portTags: tags.default([]),
  subnets: z
    .array(
      z.strictObject({
        uuid: text,
        filter: subnetFilter.optional(),
        portTags: tags.default([]),
        portSecurity: z.boolean().optional(),
      }),
    )
    .default([]),
});

const NO_TRUNKS = 'the pod network needs no trunk, and Slipway makes none';

const port = z.strictObject({
  ...binding,
  networkID: z.string().min(1),
  nameSuffix: text,
  adminStateUp: z.boolean().optional(),
  macAddress: text,
  fixedIPs: z.array(z.strictObject({ subnetID: text, ipAddress: text })).optional(),
  securityGroups: texts.optional(),
  allowedAddressPairs: z.array(z.strictObject({ ipAddress: z.string(), macAddress: text })).default([]),
  tags: tags.default([]),
  description: refused("it holds the mark of the port's owner"),
  trunk: refused(NO_TRUNKS),
});

const ONE_LOGIN = 'all Machines share one login';

const providerSpec = z
  .strictObject({
    apiVersion: text,
    kind: z.literal('OpenstackProviderSpec'),
    metadata: z.unknown().optional(),
    cloudName: z.literal(CLOUD_NAME, `must be ${CLOUD_NAME}: ${ONE_LOGIN}`).optional(),
    cloudsSecret: z
      .strictObject({
        name: z.literal(CREDENTIALS.name, `must be ${CREDENTIALS.name}: ${ONE_LOGIN}`),
        namespace: z.literal(CREDENTIALS.namespace).optional(),
      })
      .optional(),
    flavor: z.string().min(1),
    image: text,
    rootVolume: z
      .strictObject({
        sourceUUID: text,
        diskSize: z.int().positive(),
        volumeType: text,
        availabilityZone: refused("Nova makes the volume, in the zone that the cloud's settings choose"),
      })
      .optional(),
    availabilityZone: text,
    keyName: text,
    configDrive: z.boolean().optional(),
    serverGroupID: text,
    serverGroupName: text,
    serverMetadata: z.record(z.string(), z.string()).optional(),
    tags: tags.default([]),
    securityGroups: z.array(z.strictObject({ uuid: text, name: text, filter: filter.optional() })).default([]),
    networks: z.array(network).default([]),
    ports: z.array(port).default([]),
    primarySubnet: text,
    trunk: refused(NO_TRUNKS),
    floatingIP: refused("attach one to the server's port yourself"),
    sshUserName: refused("the install-config's keys go to the image's default user"),
    userDataSecret: refused("Slipway writes each host's user data itself"),
    additionalBlockDevices: refused('Slipway attaches only a root volume'),
  })
  .refine(({ image, rootVolume }) => image ?? rootVolume?.sourceUUID, { path: ['image'], error: 'is required' });

export type ProviderSpec = z.output<typeof providerSpec>;
/** As a manifest has it. */
export type WrittenSpec = z.input<typeof providerSpec>;

export function readSpec(machine: Machine): ProviderSpec {
  return parseProviderSpec(providerSpec, machine);
}
