// The shape of install-config.yaml. Every field is optional here, so that a config with its wrong fields taken out
// still parses, and the rules between fields can be checked on the rest.
import * as z from 'zod/mini';

/** OpenShift's platforms whose settings Slipway does not read. */
const UNCHECKED_PLATFORMS = [
  'aws',
  'azure',
  'gcp',
  'vsphere',
  'nutanix',
  'ibmcloud',
  'powervs',
  'powervc',
  'external',
  'ovirt',
  'alibabacloud',
  'libvirt',
] as const;
export const PLATFORMS = ['local', 'none', 'baremetal', 'openstack', ...UNCHECKED_PLATFORMS] as const;
export type PlatformName = (typeof PLATFORMS)[number];

const text = z.string();
const flag = z.stringbool({
  truthy: ['true', 'yes', 'on', 'y'],
  falsy: ['false', 'no', 'off', 'n'],
  error: 'must be true or false',
});
const count = z.pipe(
  z.string().check(z.regex(/^\+?\d{1,15}(\.0+)?$/, 'must be a whole number, 0 or more')),
  z.transform(Number),
);
/** A mapping whose keys are somebody else's business. */
const opaque = z.record(z.string(), z.unknown());

function fields<Shape extends Record<string, z.ZodMiniType>>(
  shape: Shape,
): z.ZodMiniObject<{ [Key in keyof Shape]: z.ZodMiniOptional<Shape[Key]> }, z.core.$strict> {
  const optional = Object.entries(shape).map(([key, field]) => [key, z.optional(field)]);
  return z.strictObject(Object.fromEntries(optional) as { [Key in keyof Shape]: z.ZodMiniOptional<Shape[Key]> });
}

function listOf<Item extends z.ZodMiniType>(item: Item): z.ZodMiniArray<z.ZodMiniOptional<Item>> {
  return z.array(z.optional(item));
}

function each<const Keys extends readonly string[], Field>(keys: Keys, field: Field): Record<Keys[number], Field> {
  return Object.fromEntries(keys.map((key) => [key, field])) as Record<Keys[number], Field>;
}

const texts = listOf(text);

const localPlatform = fields({
  nodes: z.enum(['simulated', 'real']),
  faults: listOf(
    fields({
      kind: z.enum(['never-joins', 'wrong-address', 'inspection-hangs']),
      pool: z.enum(['master', 'worker']),
      count,
    }),
  ),
});

const onPremises = {
  ...each(['apiVIP', 'ingressVIP', 'dnsVIP', 'clusterOSImage'], text),
  ...each(['apiVIPs', 'ingressVIPs'], texts),
  loadBalancer: fields({ type: z.enum(['OpenShiftManagedDefault', 'UserManaged']) }),
  dnsRecordsType: z.enum(['Internal', 'External']),
};

const host = fields({
  ...each(['name', 'bootMACAddress', 'hardwareProfile'], text),
  role: z.enum(['master', 'worker', 'arbiter']),
  bmc: fields({ ...each(['address', 'username', 'password'], text), disableCertificateVerification: flag }),
  bootMode: z.enum(['UEFI', 'UEFISecureBoot', 'legacy']),
  rootDeviceHints: fields({
    ...each(
      ['deviceName', 'hctl', 'model', 'vendor', 'serialNumber', 'wwn', 'wwnWithExtension', 'wwnVendorExtension'],
      text,
    ),
    minSizeGigabytes: count,
    rotational: flag,
  }),
  networkConfig: z.unknown(),
});

const bareMetalPlatform = fields({
  ...onPremises,
  ...each(['libvirtURI', 'externalBridge', 'externalMACAddress', 'bmcVerifyCA', 'clusterProvisioningIP'], text),
  ...each(['provisioningBridge', 'provisioningMACAddress', 'provisioningNetworkInterface', 'provisioningHostIP'], text),
  ...each(['provisioningNetworkCIDR', 'provisioningNetworkGateway', 'provisioningDHCPRange'], text),
  ...each(['bootstrapProvisioningIP', 'bootstrapOSImage', 'bootstrapExternalStaticIP'], text),
  ...each(['bootstrapExternalStaticGateway', 'bootstrapExternalStaticDNS'], text),
  provisioningNetwork: z.enum(['Managed', 'Unmanaged', 'Disabled']),
  provisioningDHCPExternal: flag,
  ironic: fields(each(['url', 'username', 'password', 'certificateAuthority'], text)),
  additionalNTPServers: texts,
  defaultMachinePlatform: fields({}),
  hosts: listOf(host),
});

const openStackPool = fields({
  type: text,
  ...each(['zones', 'additionalNetworkIDs', 'additionalSecurityGroupIDs'], texts),
  rootVolume: fields({ size: count, type: text, types: texts, zones: texts }),
  serverGroupPolicy: z.enum(['affinity', 'soft-affinity', 'anti-affinity', 'soft-anti-affinity']),
});

const nameOrID = fields({ name: text, id: text });
const openStackPlatform = fields({
  ...onPremises,
  ...each(['cloud', 'region', 'externalNetwork', 'machinesSubnet', 'apiFloatingIP', 'ingressFloatingIP'], text),
  ...each(['computeFlavor', 'lbFloatingIP', 'trunkSupport', 'octaviaSupport', 'bootstrapFlavor'], text),
  externalDNS: texts,
  clusterOSImageProperties: opaque,
  controlPlanePort: fields({ network: nameOrID, fixedIPs: listOf(fields({ subnet: nameOrID })) }),
  defaultMachinePlatform: openStackPool,
});

const pool = fields({
  name: text,
  replicas: count,
  hyperthreading: z.enum(['Enabled', 'Disabled']),
  architecture: z.enum(['amd64', 'arm64', 'ppc64le', 's390x']),
  platform: fields({
    local: fields({ additionalNetworks: count }),
    none: fields({}),
    baremetal: fields({}),
    openstack: openStackPool,
    ...each(UNCHECKED_PLATFORMS, opaque),
  }),
  fencing: opaque,
  diskSetup: listOf(opaque),
  management: text,
  osImageStream: text,
});

const clusterNetworks = listOf(fields({ cidr: text, hostPrefix: count, hostSubnetLength: count }));
const networking = fields({
  networkType: text,
  machineNetwork: listOf(fields({ cidr: text })),
  serviceNetwork: texts,
  clusterNetwork: clusterNetworks,
  clusterNetworkMTU: count,
  ovnKubernetesConfig: opaque,
  // Older spellings, which upstream still reads.
  ...each(['type', 'machineCIDR', 'serviceCIDR'], text),
  clusterNetworks,
});

const mirrors = listOf(fields({ source: text, mirrors: texts, sourcePolicy: text }));
const exposure = z.enum(['External', 'Internal']);

export const installConfigSchema = fields({
  apiVersion: z.enum(['v1', 'v1beta4', 'v1beta3']),
  kind: z.enum(['InstallConfig']),
  metadata: fields({ name: text, namespace: text, creationTimestamp: text, labels: opaque, annotations: opaque }),
  ...each(['baseDomain', 'sshKey', 'additionalTrustBundle', 'featureSet', 'osImageStream'], text),
  pullSecret: z.unknown(),
  controlPlane: pool,
  arbiter: pool,
  compute: listOf(pool),
  networking,
  platform: fields({
    local: localPlatform,
    none: fields({ apiLoadBalancer: text, apiVIPs: listOf(text) }),
    baremetal: bareMetalPlatform,
    openstack: openStackPlatform,
    ...each(UNCHECKED_PLATFORMS, opaque),
  }),
  proxy: fields(each(['httpProxy', 'httpsProxy', 'noProxy'], text)),
  additionalTrustBundlePolicy: z.enum(['Proxyonly', 'Always']),
  imageDigestSources: mirrors,
  imageContentSources: mirrors,
  publish: z.enum(['External', 'Internal', 'Mixed']),
  operatorPublishingStrategy: fields({ ingress: exposure, apiserver: exposure }),
  fips: flag,
  capabilities: fields({ baselineCapabilitySet: text, additionalEnabledCapabilities: texts }),
  featureGates: texts,
  credentialsMode: z.enum(['Mint', 'Passthrough', 'Manual']),
  cpuPartitioningMode: z.enum(['None', 'AllNodes']),
  bootstrapInPlace: fields({ installationDisk: text }),
});

export type InstallConfig = z.output<typeof installConfigSchema>;
export type PoolConfig = z.output<typeof pool>;
export type NetworkingConfig = z.output<typeof networking>;
export type HostConfig = z.output<typeof host>;
export type BareMetalConfig = z.output<typeof bareMetalPlatform>;
export type OpenStackConfig = z.output<typeof openStackPlatform>;
export type OpenStackPoolConfig = z.output<typeof openStackPool>;
export type LocalConfig = z.output<typeof localPlatform>;
export type UncheckedPlatformName = (typeof UNCHECKED_PLATFORMS)[number];
