// Kinds that Slipway reads on OpenShift clusters, as far as it reads them.
import type { KubeObject } from './meta.ts';
import { namespaced } from './resources.ts';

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

export const BareMetalHosts = namespaced<BareMetalHost>('metal3.io/v1alpha1', 'BareMetalHost');
