// Kinds that Slipway reads on OpenShift clusters, as far as it reads them.
import type { Condition } from './conditions.ts';
import type { KubeObject } from './meta.ts';
import { clusterScoped, namespaced } from './resources.ts';

export interface BareMetalHost extends KubeObject {
  spec?: { online?: boolean; consumerRef?: { name?: string } };
  status?: {
    provisioning?: { state?: string };
    operationalStatus?: string;
    errorType?: string;
    errorMessage?: string;
    operationHistory?: Record<string, { start?: string | null } | undefined>;
  };
}

export interface MachineConfigPool extends KubeObject {
  spec?: { paused?: boolean; maxUnavailable?: number | string; configuration?: { name?: string } };
  status?: {
    configuration?: { name?: string };
    conditions?: Condition[];
    machineCount?: number;
    readyMachineCount?: number;
    updatedMachineCount?: number;
    degradedMachineCount?: number;
  };
}

export const BareMetalHosts = namespaced<BareMetalHost>('metal3.io/v1alpha1', 'BareMetalHost');
export const MachineConfigPools = clusterScoped<MachineConfigPool>(
  'machineconfiguration.openshift.io/v1',
  'MachineConfigPool',
);
