import type { Log } from '../../system/log.ts';
import { controlPlaneServices } from '../control-plane/services.ts';
import { supervise } from '../supervisor.ts';
import type { AgentConfig } from './config.ts';
import { containerdService } from './containerd.ts';
import { ImageLoader } from './image-loader.ts';
import { kubeProxyService } from './kube-proxy.ts';
import { kubeletService } from './kubelet.ts';
import { HostPath } from './layout.ts';
import { PodNetwork } from './pod-network.ts';
import { nodeLacks, refuseIfLacking } from './programs.ts';

/** Makes this host a node until the signal aborts. What it has started keeps running, for the next agent to adopt. */
export async function runAgent(config: AgentConfig, log: Log, signal: AbortSignal): Promise<void> {
  refuseIfLacking(nodeLacks());
  const images = new ImageLoader(log);
  const network = new PodNetwork(config.join, log);
  const services = [
    ...(config.controlPlane ? await controlPlaneServices(config.controlPlane) : []),
    containerdService(config),
    kubeletService(config, images),
    kubeProxyService(config, network.isAllocated),
  ];
  await Promise.all([
    supervise(services, { owner: 'agent', logDir: HostPath.logs, log }, signal),
    images.run(signal),
    network.run(signal),
  ]);
}
