// What a BareMetalHost asks for through its spec and annotations, and which of that is refused.
import * as z from 'zod';
import { type BareMetalHost, type Hardware, hardware, type HostSpec } from '../../api/baremetal.ts';
import { HostAnnotation, HostState, rebootRequests } from '../../api/host-state.ts';
import { MINUTE, parseDuration } from '../../system/duration.ts';
import { parseBmcAddress } from './bmc-address.ts';
import { bootModeFault, deviceNameFault, imageFault } from './host-faults.ts';
import { type HostError, ErrorType } from './host-status.ts';

const SECRET_FIELDS = ['userData', 'networkData', 'metaData'] as const;

const NOT_CARRIED_OUT: Readonly<Partial<Record<keyof HostSpec, string>>> = {
  customDeploy: 'use spec.image',
  disablePowerOff: 'provisioning and reboots turn the power off',
  firmware: 'set the firmware through the BMC',
  hardwareProfile: 'use spec.rootDeviceHints',
  networkInterfaces: 'no switch is configured',
  preprovisioningNetworkDataName: 'the ramdisk needs DHCP',
  raid: 'make the volumes through the BMC',
  taints: "put them in the Machine's spec.taints",
};

export function specOf({ spec }: BareMetalHost): HostSpec {
  return spec ?? { online: false };
}

export function annotationOn({ metadata }: BareMetalHost, key: string): string | undefined {
  return metadata.annotations?.[key];
}

/** Gives an annotation's JSON as the schema has it, or says what is wrong with it. */
export function readJsonAnnotation<T extends object>(text: string, schema: z.ZodType<T>): T | string {
  try {
    const result = schema.safeParse(JSON.parse(text));
    return result.success ? result.data : z.prettifyError(result.error).replace(/\s+/g, ' ');
  } catch {
    return 'it is not JSON';
  }
}

export function skipsInspection(host: BareMetalHost): boolean {
  return specOf(host).inspectionMode === 'disabled' || annotationOn(host, HostAnnotation.inspect) === 'disabled';
}

export function givenHardware(host: BareMetalHost): Hardware | string | undefined {
  const text = annotationOn(host, HostAnnotation.hardware);
  return text === undefined ? undefined : readJsonAnnotation(text, hardware);
}

const rebootValue = z.object({ mode: z.enum(['soft', 'hard']).optional() });

export function wantsHardReboot(host: BareMetalHost): boolean {
  return rebootRequests(host).some((key) => {
    const value = readJsonAnnotation(annotationOn(host, key) ?? '', rebootValue);
    return typeof value === 'object' && value.mode === 'hard';
  });
}

export function delaysDeletion(host: BareMetalHost): boolean {
  const delay = z.object({ deleteAction: z.literal('delay') });
  return typeof readJsonAnnotation(annotationOn(host, HostAnnotation.detached) ?? '', delay) === 'object';
}

/** How long one attempt at a state may take. Cleaning boots the host as provisioning does, and so shares its limit. */
export function timeLimit(host: BareMetalHost, state: string): number | undefined {
  const given = (key: string, fallback: number): number => parseDuration(annotationOn(host, key) ?? '') ?? fallback;
  switch (state) {
    case HostState.registering:
    case HostState.poweringOff:
      return 10 * MINUTE;
    case HostState.inspecting:
      return given(HostAnnotation.inspectionTimeout, 30 * MINUTE);
    case HostState.preparing:
    case HostState.provisioning:
    case HostState.deprovisioning:
      return given(HostAnnotation.provisioningTimeout, 45 * MINUTE);
    default:
      return undefined;
  }
}

function isSet(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

type Faults = readonly (readonly [subject: string, fault: string | undefined | false])[];

function accessFaults(spec: HostSpec): Faults {
  if (!spec.bmc?.address && !spec.bmc?.credentialsName) return [];
  const bmc = parseBmcAddress(spec.bmc.address);
  if (typeof bmc === 'string') return [['spec.bmc.address:', bmc]];
  const hasMedia = bmc.protocol !== 'ipmi' && bmc.boot === 'virtual-media';
  const needsDrive = spec.image?.format === 'live-iso' && SECRET_FIELDS.some((field) => spec[field]?.name);
  return [
    ['spec.bootMode:', bootModeFault(spec, bmc)],
    ['spec.bootMACAddress', !hasMedia && !spec.bootMACAddress && 'is required of a host that boots from the network'],
    ['spec.image.format:', needsDrive && !hasMedia && 'a live ISO gets a config drive only through virtual media'],
  ];
}

function preparationFaults(host: BareMetalHost): Faults {
  const [spec, given] = [specOf(host), givenHardware(host)];
  const limits = [HostAnnotation.inspectionTimeout, HostAnnotation.provisioningTimeout];
  return [
    ...Object.entries(NOT_CARRIED_OUT).map(([field, advice]): Faults[number] => [
      `spec.${field}`,
      isSet(Reflect.get(spec, field)) && `is not supported: ${advice}`,
    ]),
    [`annotation ${HostAnnotation.hardware}:`, typeof given === 'string' && given],
    ...limits.map((key): Faults[number] => [
      `annotation ${key}`,
      !parseDuration(annotationOn(host, key) ?? '1s') && 'must be a duration such as 30m',
    ]),
  ];
}

function provisioningFaults(host: BareMetalHost): Faults {
  const spec = specOf(host);
  const { namespace } = host.metadata;
  return [
    ['spec.image:', Boolean(spec.image?.url) && !spec.externallyProvisioned && spec.image && imageFault(spec.image)],
    ['spec.rootDeviceHints.deviceName', deviceNameFault(spec.rootDeviceHints?.deviceName)],
    ...SECRET_FIELDS.map((field): Faults[number] => [
      `spec.${field}.namespace`,
      (spec[field]?.namespace || namespace) !== namespace && "must be the host's own",
    ]),
  ];
}

/** Everything in the host that cannot be carried out, as an error of the earliest step that it would spoil. */
export function refusalOf(host: BareMetalHost): HostError | undefined {
  const steps = [
    { type: ErrorType.registration, faults: accessFaults(specOf(host)) },
    { type: ErrorType.preparation, faults: preparationFaults(host) },
    { type: ErrorType.provisioning, faults: provisioningFaults(host) },
  ];
  const found = steps.flatMap(({ type, faults }) =>
    faults.flatMap(([subject, fault]) => (fault ? [{ type, message: `${subject} ${fault}` }] : [])),
  );
  return found[0] && { type: found[0].type, message: found.map(({ message }) => message).join('; ') };
}
