// Where each kind lives. This file loads no schema, so that commands which only read start fast.
import type { BareMetalHost } from './baremetal.ts';
import type { ClusterOperator, ClusterVersion, ConsoleConfig, Infrastructure, Scheduler } from './config.ts';
import type * as core from './core.ts';
import type { ControlPlaneMachineSet, Machine, MachineHealthCheck, MachineSet } from './machine.ts';
import type { MachineConfig, MachineConfigPool } from './machine-config.ts';
import type { KubeObject, Resource } from './meta.ts';

export function clusterScoped<T extends KubeObject>(apiVersion: string, kind: string, plural?: string): Resource<T> {
  return { apiVersion, kind, plural: plural ?? `${kind.toLowerCase()}s`, namespaced: false };
}

export function namespaced<T extends KubeObject>(apiVersion: string, kind: string, plural?: string): Resource<T> {
  return { ...clusterScoped<T>(apiVersion, kind, plural), namespaced: true };
}

export const Namespaces = clusterScoped('v1', 'Namespace');
export const Nodes = clusterScoped<core.Node>('v1', 'Node');
export const Pods = namespaced<core.Pod>('v1', 'Pod');
export const Services = namespaced('v1', 'Service');
export const ServiceAccounts = namespaced('v1', 'ServiceAccount');
export const ConfigMaps = namespaced<core.ConfigMap>('v1', 'ConfigMap');
export const Secrets = namespaced<core.Secret>('v1', 'Secret');
export const Events = namespaced<core.Event>('v1', 'Event');
export const Deployments = namespaced<core.Deployment>('apps/v1', 'Deployment');
export const Leases = namespaced<core.Lease>('coordination.k8s.io/v1', 'Lease');
export const DisruptionBudgets = namespaced<core.PodDisruptionBudget>('policy/v1', 'PodDisruptionBudget');
export const Csrs = clusterScoped<core.CertificateSigningRequest>(
  'certificates.k8s.io/v1',
  'CertificateSigningRequest',
);
export const Crds = clusterScoped<core.CustomResourceDefinition>('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
export const Roles = namespaced('rbac.authorization.k8s.io/v1', 'Role');
export const RoleBindings = namespaced('rbac.authorization.k8s.io/v1', 'RoleBinding');
export const ClusterRoles = clusterScoped('rbac.authorization.k8s.io/v1', 'ClusterRole');
export const ClusterRoleBindings = clusterScoped('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding');

export const ClusterVersions = clusterScoped<ClusterVersion>('config.openshift.io/v1', 'ClusterVersion');
export const ClusterOperators = clusterScoped<ClusterOperator>('config.openshift.io/v1', 'ClusterOperator');
export const Infrastructures = clusterScoped<Infrastructure>('config.openshift.io/v1', 'Infrastructure');
export const Schedulers = clusterScoped<Scheduler>('config.openshift.io/v1', 'Scheduler');
export const Consoles = clusterScoped<ConsoleConfig>('config.openshift.io/v1', 'Console');
export const Machines = namespaced<Machine>('machine.openshift.io/v1beta1', 'Machine');
export const MachineSets = namespaced<MachineSet>('machine.openshift.io/v1beta1', 'MachineSet');
export const MachineHealthChecks = namespaced<MachineHealthCheck>('machine.openshift.io/v1beta1', 'MachineHealthCheck');
export const ControlPlaneMachineSets = namespaced<ControlPlaneMachineSet>(
  'machine.openshift.io/v1',
  'ControlPlaneMachineSet',
);
export const MachineConfigs = clusterScoped<MachineConfig>('machineconfiguration.openshift.io/v1', 'MachineConfig');
export const MachineConfigPools = clusterScoped<MachineConfigPool>(MachineConfigs.apiVersion, 'MachineConfigPool');
export const BareMetalHosts = namespaced<BareMetalHost>('metal3.io/v1alpha1', 'BareMetalHost');
