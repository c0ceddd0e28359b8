import { join } from 'node:path';
import { request } from 'undici';
import { SECOND } from '../../system/duration.ts';
import { writeJson } from '../../system/files.ts';
import { scoped } from '../../system/waiting.ts';
import type { Service } from '../supervisor.ts';
import type { AgentConfig } from './config.ts';
import { HostPath } from './layout.ts';
import { isIPv6 } from './network-plan.ts';
import { waitFor } from './wait.ts';

const HEALTH_PORT = 10_256;
/** Zero leaves a kernel-wide setting as it is. */
const SHARED_MACHINE = { conntrack: { maxPerCore: 0 }, oomScoreAdj: 0 };

function kubeProxyConfig({ join: { nodeName }, sharedMachine }: AgentConfig): object {
  return {
    apiVersion: 'kubeproxy.config.k8s.io/v1alpha1',
    kind: 'KubeProxyConfiguration',
    // The kubelet's own credentials: no key is shared between hosts.
    clientConnection: { kubeconfig: HostPath.kubeconfig },
    hostnameOverride: nodeName,
    mode: 'nftables',
    detectLocalMode: 'NodeCIDR',
    ...(sharedMachine ? SHARED_MACHINE : {}),
  };
}

/** `hasPodNetwork` says whether the Node exists and has its pod addresses, without which kube-proxy gives up. */
export function kubeProxyService(config: AgentConfig, hasPodNetwork: () => boolean): Service {
  return {
    name: 'kube-proxy',
    command: join(HostPath.bin, 'kube-proxy'),
    args: [`--config=${HostPath.kubeProxyConfig}`],
    async before(signal) {
      await writeJson(HostPath.kubeProxyConfig, kubeProxyConfig(config));
      await waitFor(`Node ${config.join.nodeName} to register and get its podCIDRs`, hasPodNetwork, signal);
    },
  };
}

/** Whether kube-proxy has written its rules for the family of each network, so that Services work. */
export async function servicesWork(cidrs: readonly string[], signal: AbortSignal): Promise<boolean> {
  const { status } = await scoped(signal, SECOND, async (scope) => {
    const { body } = await request(`http://127.0.0.1:${HEALTH_PORT}/livez`, { signal: scope });
    return (await body.json()) as { status?: Record<string, unknown> };
  });
  // It calls itself healthy from its start, but lists a family only after that family's first sync.
  return cidrs.every((cidr) => status?.[isIPv6(cidr) ? 'IPv6' : 'IPv4'] !== undefined);
}
