import type { Role } from '../plan.ts';

export interface PoolSettings {
  readonly flavor: string;
  readonly zone?: string;
  readonly networkIDs: readonly string[];
  readonly securityGroupIDs: readonly string[];
  readonly rootVolume?: { readonly diskSize: number; readonly volumeType?: string };
  readonly serverGroupPolicy: string;
}

interface NameOrID {
  readonly id?: string;
  readonly name?: string;
}

/** What the install-config says of OpenStack, with its defaults. */
export interface OpenStackSettings {
  /** The entry of clouds.yaml. */
  readonly cloud?: string;
  readonly region?: string;
  readonly image: string;
  readonly externalNetwork?: string;
  readonly apiFloatingIP?: string;
  readonly externalDNS: readonly string[];
  /** The user's own, if the installer is to make none. */
  readonly machines?: { readonly network?: NameOrID; readonly subnet: NameOrID };
  readonly pools: Readonly<Record<Role, PoolSettings>>;
}

/** All that decides what a cluster needs of its cloud. */
export interface Blueprint extends OpenStackSettings {
  readonly infraID: string;
  readonly replicas: Readonly<Record<Role, number>>;
  readonly apiVIP: string;
  readonly machineNetwork: string;
  readonly podNetwork: string;
  readonly serviceNetwork: string;
}

export const ROLES = ['master', 'worker'] as const;

/** OpenShift's names. A role's is that of both its security group and its server group. */
export function nameOf(
  { infraID }: Blueprint,
  part: Role | 'openshift' | 'nodes' | 'external-router' | 'api-port',
): string {
  return `${infraID}-${part}`;
}
