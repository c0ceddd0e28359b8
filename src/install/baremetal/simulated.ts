// The simulated hosts of a rehearsal.
import type { Manifest } from '../../api/meta.ts';
import { consumerRef } from '../../providers/baremetal/claims.ts';
import { bmcSecret, type HostEntry, hostManifest } from '../../providers/baremetal/manifests.ts';
import { SIMULATED_IMAGE, simulatedHost } from '../../providers/baremetal/simulated/hosts.ts';
import type { ClusterRecord } from '../directory.ts';
import type { Role } from '../plan.ts';

/** The hosts that the config names for a pool, and as many more as it lacks. */
export function rehearsedHosts({ infraID, plan }: ClusterRecord, role: Role): string[] {
  const { hosts, replicas } = plan[`${role}s`];
  const length = plan.simulatedHosts ? Math.max(hosts.length, replicas) : 0;
  return Array.from({ length }, (_, index) => hosts[index] ?? `${infraID}-${role}-${index}`);
}

export function hostFile({ name }: HostEntry): string {
  return `openshift/99_openshift-cluster-api_hosts-${name}.yaml`;
}

export function simulatedManifests(record: ClusterRecord, firstMaster: string): [string, Manifest][] {
  const [first, ...others] = (['master', 'worker'] as const).flatMap((role) =>
    rehearsedHosts(record, role).map((name) => simulatedHost(name, role)),
  );
  const entries = first ? [{ ...first, consumerRef: consumerRef(firstMaster), image: SIMULATED_IMAGE }, ...others] : [];
  return entries.flatMap((entry): [string, Manifest][] => [
    [`openshift/99_openshift-cluster-api_host-bmc-secrets-${entry.name}.yaml`, bmcSecret(entry)],
    [hostFile(entry), hostManifest(entry)],
  ]);
}
