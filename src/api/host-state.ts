// The words of a BareMetalHost's life. This file loads no schema.
import type { BareMetalHost } from './baremetal.ts';

export const HOST_FINALIZER = 'baremetalhost.metal3.io';

export const HostState = {
  unmanaged: 'unmanaged',
  registering: 'registering',
  inspecting: 'inspecting',
  preparing: 'preparing',
  available: 'available',
  provisioning: 'provisioning',
  provisioned: 'provisioned',
  external: 'externally provisioned',
  deprovisioning: 'deprovisioning',
  poweringOff: 'powering off before delete',
  deleting: 'deleting',
} as const;

export const HostAnnotation = {
  paused: 'baremetalhost.metal3.io/paused',
  detached: 'baremetalhost.metal3.io/detached',
  status: 'baremetalhost.metal3.io/status',
  inspect: 'inspect.metal3.io',
  hardware: 'inspect.metal3.io/hardwaredetails',
  reboot: 'reboot.metal3.io',
  inspectionTimeout: 'slipway.io/inspection-timeout',
  provisioningTimeout: 'slipway.io/provisioning-timeout',
} as const;

/** On a host: whether it is meant for a master, by one of MASTER_ROLES, or for any other Machine. */
export const HOST_ROLE = 'installer.openshift.io/role';
export const MASTER_ROLES: readonly [string, string] = ['control-plane', 'master'];

/** A reason of condition Manageable. */
export const PROVISIONER_UNAVAILABLE = 'ProvisionerUnavailable';

/** The entry of `status.operationHistory` that times each state. */
export const OPERATIONS: Readonly<Record<string, 'register' | 'inspect' | 'provision' | 'deprovision' | undefined>> = {
  [HostState.registering]: 'register',
  [HostState.inspecting]: 'inspect',
  [HostState.provisioning]: 'provision',
  [HostState.deprovisioning]: 'deprovision',
};

export function stateOf({ status }: Pick<BareMetalHost, 'status'>): string {
  return status?.provisioning.state ?? '';
}

export function isIn(host: Pick<BareMetalHost, 'status'>, ...states: string[]): boolean {
  return states.includes(stateOf(host));
}

/** The annotations that keep a host off: `reboot.metal3.io` for a moment, and each `reboot.metal3.io/KEY` while it is there. */
export function rebootRequests({ metadata }: BareMetalHost): string[] {
  return Object.keys(metadata.annotations ?? {}).filter((key) => key.split('/')[0] === HostAnnotation.reboot);
}
