// What the rules read. Readers fetch and parse nothing else.
import type { ObjectName, Resource } from '../api/meta.ts';
import {
  CONSOLE_NAMESPACE,
  INSTALL_CONFIG,
  MACHINE_NAMESPACE,
  NODE_LEASE_NAMESPACE,
  OPERATOR_LEASE,
} from '../api/names.ts';
import * as api from '../api/resources.ts';

export interface EvidenceKind {
  readonly resource: Resource;
  readonly namespace?: string;
  readonly fieldSelector?: string;
  /** The installer's wait watches it. Any of these may be a kind that the cluster does not serve. */
  readonly install: boolean;
  /** Needed only to tell, after a restart, whether a Node has been heard from since. */
  readonly afterRestart?: true;
  /** Files give every Pod, not only the platform's that are in trouble. */
  readonly routineToo?: true;
}

function named(resource: Resource, { name, namespace }: ObjectName): EvidenceKind {
  return { resource, namespace, fieldSelector: `metadata.name=${name}`, install: true };
}

export const EVIDENCE_KINDS: readonly EvidenceKind[] = [
  { resource: api.ClusterVersions, install: true },
  { resource: api.ClusterOperators, install: true },
  { resource: api.Infrastructures, install: true },
  { resource: api.Nodes, install: true },
  { resource: api.Csrs, install: true },
  { resource: api.Machines, namespace: MACHINE_NAMESPACE, install: true },
  { resource: api.MachineSets, namespace: MACHINE_NAMESPACE, install: true },
  { resource: api.ControlPlaneMachineSets, namespace: MACHINE_NAMESPACE, install: true },
  { resource: api.BareMetalHosts, namespace: MACHINE_NAMESPACE, install: true },
  named(api.ConfigMaps, INSTALL_CONFIG),
  named(api.Leases, OPERATOR_LEASE),
  { resource: api.Leases, namespace: NODE_LEASE_NAMESPACE, install: true, afterRestart: true },
  { resource: api.Pods, namespace: CONSOLE_NAMESPACE, install: true },
  { resource: api.Pods, fieldSelector: 'status.phase!=Succeeded', install: false },
  { resource: api.MachineHealthChecks, namespace: MACHINE_NAMESPACE, install: false },
  { resource: api.MachineConfigPools, install: false },
  { resource: api.DisruptionBudgets, install: false },
  { resource: api.Events, fieldSelector: 'type=Warning', install: false },
];

/** Pods and Events count only in the platform's own namespaces: a user's broken workload is no fault of the cluster. */
export function isPlatformNamespace(namespace: string): boolean {
  return /^(openshift|kube)-|^(default|metal3)$/.test(namespace) && !/^openshift-(must-gather|debug)/.test(namespace);
}

/** A Pod's containers matter only if its YAML or JSON matches: it is Pending, or one of them is waiting. */
export const TROUBLED_POD = /\bphase"?: *"?Pending|\bwaiting"?:/;

/** An Event matters only if it has one of these reasons. Others repeat what the objects' own status says. */
export const EVENT_REASONS: readonly string[] = [
  'FailedScheduling',
  'FailedCreate',
  'FailedCreatePodSandBox',
  'FailedMount',
  'FailedAttachVolume',
  'FailedToDrain',
  'DrainRequeued',
];
