// BareMetalHost of metal3.io. Fields that Slipway does not carry out are kept, so that it can refuse them by name.
import * as z from 'zod';
import { condition, listMap, type ObjectOf, objectReference, opaque, text, time } from './schema-parts.ts';

const flag = z.boolean().optional();
const whole = z.int().optional();
const secretReference = z.object({ name: text, namespace: text }).optional();
const bootMode = z.enum(['UEFI', 'UEFISecureBoot', 'legacy']).optional();

export const hostImage = z.object({
  url: z.string(),
  checksum: text.describe('The digest itself, or the URL of a file of digests.'),
  checksumType: z.enum(['md5', 'sha256', 'sha512', 'auto']).optional(),
  format: z.enum(['raw', 'qcow2', 'vdi', 'vmdk', 'live-iso']).optional(),
  ociAuthSecretName: text,
});

const diskFields = {
  hctl: text,
  model: text,
  vendor: text,
  serialNumber: text,
  wwn: text,
  wwnWithExtension: text,
  wwnVendorExtension: text,
  rotational: flag,
};
const rootDeviceHints = z.object({ ...diskFields, deviceName: text, minSizeGigabytes: whole }).optional();

export const hardware = z.object({
  hostname: text,
  ramMebibytes: whole,
  cpu: z
    .object({
      arch: text,
      model: text,
      count: whole,
      clockMegahertz: z.number().optional(),
      flags: z.array(z.string()).optional(),
    })
    .optional(),
  nics: z.array(z.object({ name: text, mac: text, ip: text, model: text, pxe: flag, speedGbps: whole })).optional(),
  storage: z
    .array(
      z.object({
        ...diskFields,
        name: text,
        alternateNames: z.array(z.string()).optional(),
        sizeBytes: whole,
        type: text,
      }),
    )
    .optional(),
  systemVendor: z.object({ manufacturer: text, productName: text, serialNumber: text }).optional(),
  firmware: z.object({ bios: z.object({ vendor: text, version: text, date: text }).optional() }).optional(),
});

const hostSpec = z.object({
  online: z.boolean().describe('Whether the host is to be powered on.'),
  bmc: z
    .object({
      address: z.string(),
      credentialsName: z.string().describe('A Secret with `username` and `password`.'),
      disableCertificateVerification: flag,
    })
    .optional(),
  bootMACAddress: z
    .string()
    .regex(/^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$/)
    .optional(),
  bootMode,
  architecture: text,
  rootDeviceHints,
  image: hostImage.describe('Setting it provisions the host. Removing it, or changing its URL, erases it.').optional(),
  userData: secretReference,
  networkData: secretReference,
  metaData: secretReference,
  consumerRef: objectReference,
  externallyProvisioned: flag,
  automatedCleaningMode: z.enum(['metadata', 'disabled']).default('metadata'),
  inspectionMode: z.enum(['agent', 'fast', 'disabled']).optional(),
  description: text,
  customDeploy: opaque.optional(),
  disablePowerOff: flag,
  firmware: opaque.optional(),
  hardwareProfile: text,
  networkInterfaces: z.array(opaque).optional(),
  preprovisioningNetworkDataName: text,
  raid: opaque.optional(),
  taints: z.array(opaque).optional(),
});

const credentials = z.object({ credentials: secretReference, credentialsVersion: text }).optional();
const operation = z.object({ start: time.nullish(), end: time.nullish() }).optional();

export const hostStatus = z.object({
  provisioning: z.object({ state: z.string(), ID: z.string(), image: hostImage.optional(), bootMode, rootDeviceHints }),
  operationalStatus: z.string(),
  errorType: text,
  errorMessage: z.string(),
  errorCount: z.int().default(0),
  provisioningFailCount: z.int().default(0),
  poweredOn: z.boolean(),
  hardware: hardware.optional(),
  goodCredentials: credentials,
  triedCredentials: credentials,
  lastAttemptedImage: hostImage.optional(),
  operationHistory: z
    .object({ register: operation, inspect: operation, provision: operation, deprovision: operation })
    .optional(),
  lastUpdated: time.optional(),
  conditions: listMap(condition.extend({ observedGeneration: whole }), 'type'),
});

const unchanged = (holder: string, field: string): string =>
  `!has(oldSelf.spec) || !has(oldSelf.${holder}) || (has(self.spec) && has(self.${holder}) && self.${field} == oldSelf.${field})`;
const IS_UNTIED =
  "!has(oldSelf.status) || oldSelf.status.provisioning.state in ['unmanaged', 'registering'] || oldSelf.status.operationalStatus == 'detached'";

export const bareMetalHost = z.object({ spec: hostSpec.optional(), status: hostStatus.optional() }).meta({
  // Either change would turn the record of one server's disks into that of another's.
  'x-kubernetes-validations': [
    {
      rule: `${unchanged('spec.bmc', 'spec.bmc.address')} || ${IS_UNTIED}`,
      message: 'spec.bmc.address can change only while the host is registering or detached',
    },
    {
      rule: `${unchanged('spec.bootMACAddress', 'spec.bootMACAddress')} || ${IS_UNTIED}`,
      message: 'spec.bootMACAddress can change only while the host is registering or detached',
    },
  ],
});

export type BareMetalHost = ObjectOf<typeof bareMetalHost>;
export type HostSpec = z.input<typeof hostSpec>;
export type HostStatus = z.input<typeof hostStatus>;
export type HostImage = z.input<typeof hostImage>;
export type Hardware = z.input<typeof hardware>;
