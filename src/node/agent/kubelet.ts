import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { kubeconfigText } from '../../kube/kubeconfig-text.ts';
import { writeJson, writePrivate } from '../../system/files.ts';
import type { JoinConfig } from '../join-config.ts';
import type { Service } from '../supervisor.ts';
import type { ApiRelay } from './api-relay.ts';
import type { AgentConfig } from './config.ts';
import { CLUSTER_DOMAIN, DNS_ADDRESS } from './dns.ts';
import type { ImageLoader } from './image-loader.ts';
import { joinCluster, renewIfExpired } from './joining.ts';
import { HostPath } from './layout.ts';

/** With systemd-resolved, the usual file names a loopback address, which is of no use in a pod. */
const UPSTREAM_RESOLVERS = '/run/systemd/resolve/resolv.conf';

/** How full a shared disk is says nothing about this node, and an image that is collected cannot be pulled again. */
const SHARED_MACHINE = {
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'memory.available': '100Mi', 'nodefs.available': '0%', 'imagefs.available': '0%' },
  failSwapOn: false,
  oomScoreAdj: 0,
};

export function kubeletConfig({ join: { providerID, taints }, sharedMachine }: AgentConfig): object {
  return {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: { anonymous: { enabled: false }, webhook: { enabled: true }, x509: { clientCAFile: HostPath.ca } },
    authorization: { mode: 'Webhook' },
    readOnlyPort: 0,
    rotateCertificates: true,
    serverTLSBootstrap: true,
    containerRuntimeEndpoint: `unix://${HostPath.containerdSocket}`,
    cgroupDriver: 'cgroupfs',
    clusterDNS: [DNS_ADDRESS],
    clusterDomain: CLUSTER_DOMAIN,
    resolvConf: existsSync(UPSTREAM_RESOLVERS) ? UPSTREAM_RESOLVERS : undefined,
    makeIPTablesUtilChains: false,
    volumePluginDir: '/var/lib/kubelet/volume-plugins',
    providerID,
    registerWithTaints: taints,
    ...(sharedMachine ? SHARED_MACHINE : {}),
  };
}

export function kubeletArgs({ nodeName, nodeIPs, labels }: JoinConfig): string[] {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return [
    `--config=${HostPath.kubeletConfig}`,
    `--bootstrap-kubeconfig=${HostPath.bootstrapKubeconfig}`,
    `--kubeconfig=${HostPath.kubeconfig}`,
    `--hostname-override=${nodeName}`,
    `--node-ip=${nodeIPs.join(',')}`,
    `--node-labels=${pairs.join(',')}`,
  ];
}

export function kubeletService(config: AgentConfig, images: ImageLoader, relay: ApiRelay): Service {
  const { server, ca, token } = config.join;
  return {
    name: 'kubelet',
    command: join(HostPath.bin, 'kubelet'),
    args: kubeletArgs(config.join),
    async before(signal) {
      await Promise.all([
        writePrivate(HostPath.ca, ca),
        writePrivate(
          HostPath.bootstrapKubeconfig,
          kubeconfigText({ name: 'cluster', server, ca }, 'joining', { token }),
        ),
        writeJson(HostPath.kubeletConfig, kubeletConfig(config)),
      ]);
      await joinCluster(config.join, signal);
      await renewIfExpired(config.join, relay, signal);
      await images.loaded(signal);
    },
  };
}
