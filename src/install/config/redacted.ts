import { dump } from 'js-yaml';
import type { ClusterPlan, Pool, Role } from '../plan.ts';

function poolSection(name: Role, { replicas, additionalNetworks, instanceType }: Pool, platform: string): object {
  const settings =
    platform === 'local' ? additionalNetworks > 0 && { additionalNetworks } : instanceType && { type: instanceType };
  return { name, replicas, platform: settings ? { [platform]: settings } : {} };
}

function platformSection({ platform, nodes, masters, workers }: ClusterPlan): object {
  if (platform === 'local') return { nodes };
  const hosts = [
    ...masters.hosts.map((name) => ({ name, role: 'master' })),
    ...workers.hosts.map((name) => ({ name, role: 'worker' })),
  ];
  return hosts.length > 0 ? { hosts } : {};
}

/**
 * The install-config that the cluster keeps. It is written from the plan, which holds no secret, rather than by
 * blanking the file, where an unchecked platform's secret could have any name. Faults are left out too: whatever
 * judges the cluster must see only their symptoms.
 */
export function redactedConfig(plan: ClusterPlan): string {
  const { machineNetworks, serviceNetworks, clusterNetworks } = plan.networking;
  return dump({
    apiVersion: 'v1',
    metadata: { name: plan.name },
    baseDomain: plan.baseDomain,
    controlPlane: poolSection('master', plan.masters, plan.platform),
    compute: [poolSection('worker', plan.workers, plan.platform)],
    networking: {
      machineNetwork: machineNetworks.map((cidr) => ({ cidr })),
      serviceNetwork: serviceNetworks,
      clusterNetwork: clusterNetworks,
    },
    platform: { [plan.platform]: platformSection(plan) },
  });
}
