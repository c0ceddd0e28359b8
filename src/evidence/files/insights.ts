// The Insights operator has a layout of its own, and leaves the type out of most objects.
import type { Resource } from '../../api/meta.ts';
import { INSTALL_CONFIG } from '../../api/names.ts';
import * as api from '../../api/resources.ts';

/** Where each kind lies. Archives before 4.7 have no `.json` endings. */
const PLACES: readonly (readonly [string, Resource])[] = [
  ['config/version', api.ClusterVersions],
  ['config/infrastructure', api.Infrastructures],
  ['config/clusteroperator/*', api.ClusterOperators],
  ['config/node/*', api.Nodes],
  ['config/certificatesigningrequests/*', api.Csrs],
  ['config/machineconfigpools/*', api.MachineConfigPools],
  ['config/machines/*/*', api.Machines],
  ['config/controlplanemachinesets/*/*', api.ControlPlaneMachineSets],
  ['config/pdbs/*/*', api.DisruptionBudgets],
  ['config/pod/*/*', api.Pods],
  ['machinesets/openshift-machine-api/*', api.MachineSets],
  [`config/configmaps/${INSTALL_CONFIG.namespace}/${INSTALL_CONFIG.name}/install-config`, api.ConfigMaps],
];
const PATTERNS = PLACES.map(
  ([place, resource]) => [new RegExp(`/${place.replaceAll('*', '[^/]+')}(\\.json)?$`), resource] as const,
);

export function insightsFile(path: string): { root: string; resource: Resource } | undefined {
  if (/\.(ya?ml|txt|log)$/.test(path)) return undefined;
  for (const [pattern, resource] of PATTERNS) {
    const at = path.search(pattern);
    if (at >= 0) return { root: path.slice(0, at), resource };
  }
  return undefined;
}

interface AnonymizedCsr {
  ObjectMeta?: unknown;
  Spec?: { Username?: string };
  Status?: { Conditions?: unknown; Cert?: unknown };
}

/** A CSR is stored as a summary with Go's field names. */
export function restoreCsr(value: Record<string, unknown>): Record<string, unknown> {
  const { ObjectMeta, Spec, Status } = value as AnonymizedCsr;
  if (ObjectMeta === undefined) return value;
  const status = { conditions: Status?.Conditions, certificate: Status?.Cert ? 'issued' : undefined };
  return { metadata: ObjectMeta, spec: { username: Spec?.Username }, status };
}
