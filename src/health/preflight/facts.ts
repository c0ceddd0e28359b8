// What preflight knows beyond a snapshot: all that decides where a pod may run, and whether it may be evicted.
import type { Taint } from '../../api/core.ts';
import type { Labels } from '../../api/meta.ts';
import type { LabelSelector, Requirement } from '../../api/selector.ts';
import type { Fact, Snapshot, Sourced } from '../snapshot.ts';

/** By resource, in thousandths of its unit. */
export type Amounts = ReadonlyMap<string, number>;

export interface Toleration {
  readonly key?: string;
  readonly operator?: string;
  readonly value?: string;
  readonly effect?: string;
}

export interface NodeTerm {
  readonly matchExpressions?: readonly Requirement[];
  readonly matchFields?: readonly Requirement[];
}

/** Some pods, and the node label whose values say which nodes count as one place. */
export interface PodTerm {
  readonly topologyKey: string;
  /** Without one, no pod is meant. */
  readonly labelSelector?: LabelSelector;
  /** Absent for every namespace. */
  readonly namespaces?: readonly string[];
}

export interface Spread extends PodTerm {
  readonly maxSkew: number;
  readonly minDomains?: number;
  readonly nodeAffinityPolicy?: string;
  readonly nodeTaintsPolicy?: string;
}

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  /** Absent for every address. */
  readonly address?: string;
}

/** What a pod demands of its node. Mere preferences are left out, since they never keep a pod from running. */
export interface Demands {
  readonly namespace?: string;
  readonly labels?: Labels;
  readonly priority?: number;
  readonly nodeSelector?: Labels;
  /** One of these must match. */
  readonly nodeTerms?: readonly NodeTerm[];
  readonly tolerations?: readonly Toleration[];
  readonly requests?: Amounts;
  readonly hostPorts?: readonly HostPort[];
  readonly affinity?: readonly PodTerm[];
  readonly antiAffinity?: readonly PodTerm[];
  readonly spread?: readonly Spread[];
}

export interface Candidate extends Fact {
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly cordoned: boolean;
  /** The place in an inventory that has it cordoned. */
  readonly cordonSetting?: Sourced;
  /** Absent if its size is not known. */
  readonly allocatable?: Amounts;
}

/** A pod that is on a node. */
export interface Resident extends Demands {
  readonly name: string;
  readonly node: string;
}

/** Something that the platform cannot do without. */
export interface Workload extends Fact {
  readonly kind: string;
  readonly replicas: number;
  /** It works with fewer than its replicas, and no update waits for the rest. */
  readonly tolerant?: boolean;
  /** Its present pods, which make room as it rolls out. */
  readonly selector?: LabelSelector;
  readonly pod: Demands;
  /** How the user changes where it may run, if not by editing the object. */
  readonly selectorRemedy?: string;
}

export interface Budget extends Fact {
  readonly selector?: LabelSelector;
  readonly minAvailable?: number | string;
  readonly maxUnavailable?: number | string;
  readonly expectedPods?: number;
}

/** A version that the cluster's update graph leads to. */
export interface OfferedUpdate extends Sourced {
  readonly version: string;
  /** Why it is not recommended for this cluster, if it is not. */
  readonly risk?: string;
}

export interface ClusterState {
  readonly snapshot: Snapshot;
  /** It was read from the cluster itself, so no namespace is left out, as those of users are from a must-gather. */
  readonly live: boolean;
  readonly nodes: readonly Candidate[];
  readonly pods: readonly Resident[];
  readonly workloads: readonly Workload[];
  readonly budgets: readonly Budget[];
  readonly updates: readonly OfferedUpdate[];
}
