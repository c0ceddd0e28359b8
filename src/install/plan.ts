import type { RegistrySettings } from '../node/join-config.ts';
import type { InputProblem } from '../system/errors.ts';

export type Role = 'master' | 'worker';

export interface Pool {
  readonly replicas: number;
  /** Networks beside the machine network. */
  readonly additionalNetworks: number;
  /** The flavor or instance type that the config asks for, which a rehearsal shows on its Machines. */
  readonly instanceType?: string;
  /** The hosts that the config names for this pool, in order. Their Nodes take these names. */
  readonly hosts: readonly string[];
}

export interface PlannedFault {
  readonly kind: 'never-joins' | 'wrong-address' | 'inspection-hangs';
  readonly pool: Role;
  /** How many of the pool's machines get it; all of them if absent. */
  readonly count?: number;
}

/** What an install-config asks for, checked, with every default filled in. It holds no secret. */
export interface ClusterPlan {
  readonly name: string;
  readonly baseDomain: string;
  /** The platform's key in the config: `local`, `none`, `openstack` or `baremetal`, or any other in a rehearsal. */
  readonly platform: string;
  readonly nodes: 'simulated' | 'real';
  readonly masters: Pool;
  readonly workers: Pool;
  readonly networking: {
    readonly machineNetworks: readonly string[];
    readonly serviceNetworks: readonly string[];
    readonly clusterNetworks: readonly { readonly cidr: string; readonly hostPrefix: number }[];
  };
  readonly faults: readonly PlannedFault[];
  /** In a rehearsal of bare metal: every machine boots on a simulated BareMetalHost. */
  readonly simulatedHosts?: true;
  /** The name or address by which users reach the API on their own hosts, if not by the first master's. */
  readonly apiHost?: string;
  /** An address that the masters hold for the API. On their own hosts it is then the `apiHost` too. */
  readonly apiVIP?: string;
  /** The platform's own settings, if the cluster makes real hosts there. */
  readonly cloud?: unknown;
  /** Public keys for such hosts. */
  readonly sshKeys?: readonly string[];
}

/** A setting that this run does not carry out as written. */
export interface Remark extends InputProblem {
  /** `mapped`: done another way. `not-exercised`: has no effect here. `refused`: a real install would stop at it. */
  readonly kind: 'mapped' | 'not-exercised' | 'refused';
}

export interface PlannedInstall {
  readonly plan: ClusterPlan;
  readonly remarks: readonly Remark[];
  /** The config as YAML with its defaults, and without its secrets, for ConfigMap `cluster-config-v1`. */
  readonly redacted: string;
  /** Only for hosts that are not local. It holds secrets. */
  readonly registries?: RegistrySettings;
  /** The secrets among the cloud's settings. */
  readonly cloudSecrets?: unknown;
}

const MANY_MACHINES = 100;

/** Whether the daemons of a local cluster should spend memory to save time, rather than the reverse. */
export function needsRoom({ masters, workers }: ClusterPlan): boolean {
  return masters.replicas + workers.replicas >= MANY_MACHINES;
}
