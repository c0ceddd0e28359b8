// What is known of a cluster, whether it came from objects or from text. An absent field was not shown.
import type { ObjectRef } from './report.ts';

/** Objects give a time; tables give an age at the time of capture. */
export type Moment = { readonly at: number } | { readonly ago: number };

export interface Sourced {
  /** `file:line`, or an API path. */
  readonly source: string;
  /** The words of the input, if it was text. */
  readonly quote?: string;
}

export interface Fact extends Sourced {
  readonly name: string;
  readonly namespace?: string;
  readonly created?: Moment;
  /** Read from a whole object, so that an absent field is unset rather than unseen. */
  readonly whole?: boolean;
}

export interface ConditionFact extends Partial<Sourced> {
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly since?: Moment;
}

export type Conditions = Readonly<Partial<Record<string, ConditionFact>>>;

export interface Conditioned extends Fact {
  readonly conditions: Conditions;
}

export type Role = 'master' | 'worker';

export interface NodeFact extends Conditioned {
  readonly role?: Role;
  /** It is a worker, or a master that takes ordinary pods too. */
  readonly runsWorkloads?: boolean;
  /** The kubelet's. */
  readonly version?: string;
  readonly cordoned?: boolean;
  readonly providerID?: string;
  readonly addresses?: readonly string[];
  readonly heartbeat?: number;
  /** The pool that its configuration is rendered for. */
  readonly pool?: string;
  /** The machine-config daemon's state, and its reason when that is Degraded. */
  readonly configState?: string;
  readonly configReason?: string;
  /** It has been told to move to another configuration. */
  readonly updating?: boolean;
  /** The rendered configuration that it runs. */
  readonly config?: string;
  /** A drain has been asked for, and has not finished. */
  readonly draining?: boolean;
  /** Set on Nodes that Slipway booted: `simulated` or `real`. */
  readonly bootedAs?: string;
  readonly serving?: boolean;
}

export interface MachineFact extends Conditioned {
  readonly role?: Role;
  readonly set?: string;
  readonly phase?: string;
  readonly node?: string;
  readonly providerID?: string;
  readonly addresses?: readonly string[];
  readonly instanceType?: string;
  readonly instanceState?: string;
  readonly error?: string;
  readonly deleted?: Moment;
}

export interface MachineSetFact extends Fact {
  readonly desired?: number;
  readonly current?: number;
  readonly ready?: number;
  readonly error?: string;
  /** Its controller has not seen the latest spec. */
  readonly behind?: boolean;
}

export interface HostFact extends Fact {
  readonly state?: string;
  readonly since?: Moment;
  readonly consumer?: string;
  readonly error?: string;
  /** What it is waiting for, and until when. */
  readonly waiting?: string;
  /** Why its provisioner cannot be asked. */
  readonly outage?: string;
}

export interface CsrFact extends Fact {
  readonly use: 'client' | 'serving' | 'other';
  readonly state: 'pending' | 'approved' | 'issued' | 'denied';
  readonly node?: string;
  readonly refused?: string;
}

export interface PodFact extends Fact {
  /** As the STATUS column has it: `Pending`, `CrashLoopBackOff`, `Init:Error`. */
  readonly status?: string;
  readonly ready?: boolean;
  readonly restarts?: number;
  readonly restarted?: Moment;
  readonly node?: string;
  readonly message?: string;
}

/** A Deployment, DaemonSet or the like. */
export interface WorkloadFact extends Fact {
  readonly kind: string;
  readonly desired: number;
  readonly available: number;
}

export interface OperatorFact extends Conditioned {
  /** Empty until it has finished rolling out for the first time. */
  readonly version?: string;
}

export interface VersionFact extends Conditioned {
  readonly desired?: string;
  /** Slipway's operators run this cluster. */
  readonly ours?: boolean;
  readonly behind?: boolean;
  /** When the install finished. */
  readonly installed?: Moment;
  /** The install and each update, newest first. */
  readonly history?: readonly Rollout[];
}

export interface Rollout {
  readonly version: string;
  readonly complete: boolean;
  readonly started?: number;
  readonly ended?: number;
}

export interface PoolFact extends Conditioned {
  readonly paused?: boolean;
  /** The rendered configuration that its nodes are to run. */
  readonly config?: string;
  readonly maxUnavailable?: number;
  readonly machines?: number;
  readonly ready?: number;
  readonly updated?: number;
  readonly degraded?: number;
}

export interface BudgetFact extends Fact {
  readonly allowed?: number;
  readonly pods?: number;
}

export interface LeaseFact extends Fact {
  readonly held: boolean;
  readonly renewed: number;
  readonly expires: number;
}

export interface EtcdMemberFact extends Fact {
  readonly healthy: boolean;
}

/** A host of an OpenShift 3 inventory. Its name may hold a range. */
export interface InventoryHostFact extends Fact {
  readonly master?: boolean;
  readonly node?: boolean;
  readonly infra?: boolean;
  readonly schedulable?: boolean;
}

/** Facts by kind. A later fact of the same kind and name is laid over the earlier one. */
export interface Facts {
  healthChecks: Conditioned;
  nodes: NodeFact;
  machines: MachineFact;
  machineSets: MachineSetFact;
  hosts: HostFact;
  csrs: CsrFact;
  pods: PodFact;
  workloads: WorkloadFact;
  operators: OperatorFact;
  versions: VersionFact;
  pools: PoolFact;
  budgets: BudgetFact;
  leases: LeaseFact;
  etcdMembers: EtcdMemberFact;
  inventory: InventoryHostFact;
}

/** An event or a log line. */
export interface Message extends Sourced {
  readonly text: string;
  /** `fatal` ended the program that wrote it. `plain` has no level of its own, and may be somebody's prose. */
  readonly level: 'fatal' | 'error' | 'warning' | 'info' | 'plain';
  readonly about?: ObjectRef;
  /** Set for an Event object. */
  readonly when?: number;
}

/** A span, from a CI monitor, in which an operator's condition had its bad value. */
export interface Outage extends Sourced {
  readonly operator: string;
  readonly condition: string;
  readonly message: string;
  readonly start: number;
  /** Absent if it was never seen to end. */
  readonly lasted?: number;
  /** The test that reported it knows the fault, and only flaked. */
  readonly excepted: boolean;
}

/** A span, from a CI monitor, in which a node was not in its usual service. */
export interface NodeSpell extends Sourced {
  readonly node: string;
  readonly master?: boolean;
  readonly state: 'update' | 'reboot' | 'cordoned' | 'down';
  readonly phase?: string;
  readonly from: number;
  readonly to: number;
  /** It ended before the run did. */
  readonly finished: boolean;
}

export interface FailedTestFact extends Sourced {
  readonly name: string;
}

export interface CiFacts {
  readonly outages: readonly Outage[];
  readonly nodeSpells: readonly NodeSpell[];
  readonly failedTests: readonly FailedTestFact[];
  /** A JUnit or intervals file was read. */
  readonly hasCiFile: boolean;
  /** An intervals file was read, so a reboot would have shown. */
  readonly hasTimeline: boolean;
}

/** How the last run of an installer or playbook in the input ended, or where it had got to. */
export interface Run extends Sourced {
  readonly outcome: 'complete' | 'failed' | 'running';
  readonly stage: 'config' | 'infrastructure' | 'bootstrap' | 'operators' | 'playbook';
  readonly message: string;
  /** The hosts on which a playbook failed. */
  readonly hosts?: readonly string[];
}

export interface Settings {
  readonly platform?: string;
  readonly installConfig?: Sourced & { readonly workers: number; readonly masters: number };
  readonly controlPlaneReplicas?: number;
  readonly run?: Run;
  readonly unreachable?: { readonly server: string; readonly reason: string };
  readonly capturedAt?: number;
}

export type Snapshot = Settings &
  CiFacts & { readonly [K in keyof Facts]: readonly Facts[K][] } & {
    readonly messages: readonly Message[];
    /** Kinds that were listed in full. */
    readonly listed: ReadonlySet<string>;
    readonly unchecked: readonly string[];
  };
