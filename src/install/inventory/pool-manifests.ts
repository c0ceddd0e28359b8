import { type Manifest, manifestOf } from '../../api/meta.ts';
import { MAX_FAIL_PERCENTAGE } from '../../api/node-updates.ts';
import { MachineConfigPools } from '../../api/resources.ts';
import type { ClusterHosts } from './cluster-hosts.ts';

/** An inventory's upgrade variables as settings of the pools, by the file that holds each. */
export function poolManifests(inventory: ClusterHosts | undefined): [string, Manifest][] {
  return Object.entries(inventory?.upgrade ?? {})
    .filter(([, { serial, maxFailPercentage }]) => serial ?? maxFailPercentage)
    .map(([name, { serial, maxFailPercentage }]) => {
      const annotations = { [MAX_FAIL_PERCENTAGE]: String(maxFailPercentage?.value ?? 0) };
      const spec = { maxUnavailable: serial?.value ?? 1 };
      return [`openshift/99_${name}-pool.yaml`, manifestOf(MachineConfigPools, { name, annotations }, { spec })];
    });
}
