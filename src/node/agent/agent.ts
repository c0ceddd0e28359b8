import type { Log } from '../../system/log.ts';
import type { Route } from '../control-plane/agent-server.ts';
import { runMaster } from '../control-plane/master.ts';
import { Member } from '../control-plane/member.ts';
import { controlPlaneServices } from '../control-plane/services.ts';
import { supervise } from '../supervisor.ts';
import { ApiRelay } from './api-relay.ts';
import { RealHost } from '../update/real-host.ts';
import type { AgentConfig } from './config.ts';
import { containerdService } from './containerd.ts';
import { dnsService } from './dns.ts';
import { ImageLoader } from './image-loader.ts';
import { kubeProxyService } from './kube-proxy.ts';
import { kubeletService } from './kubelet.ts';
import { HostPath } from './layout.ts';
import { PodNetwork } from './pod-network.ts';
import { nodeLacks, refuseIfLacking } from './programs.ts';

/**
 * Makes this host a node until the signal aborts. What it has started keeps running, for the next agent to adopt.
 * A master answers `routes` beside its own.
 */
export async function runAgent(
  given: AgentConfig,
  routes: Iterable<[string, Route]>,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  refuseIfLacking(nodeLacks());
  const relay = new ApiRelay(given, log, signal);
  const config = { ...given, join: { ...given.join, server: relay.url } };
  const member = config.controlPlane && new Member(config.join, config.controlPlane, relay);
  const images = new ImageLoader(log);
  const network = new PodNetwork(config.join, log);
  const services = [
    ...(member ? await controlPlaneServices(member.config, member) : []),
    containerdService(config),
    kubeletService(config, images, relay),
    kubeProxyService(config, network.isAllocated),
    dnsService(),
  ];
  const supervisor = { owner: 'agent', logDir: HostPath.logs, log };
  const updates = await RealHost.open(config, supervisor, signal);
  await Promise.all([
    relay.run(),
    member && runMaster(member, routes, log, signal),
    supervise(updates.follow(services), supervisor, signal),
    updates.run(),
    images.run(signal),
    network.run(signal),
  ]);
}
