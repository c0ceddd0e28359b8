import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Node } from '../../api/core.ts';
import { Nodes } from '../../api/resources.ts';
import { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { readText, writeJson } from '../../system/files.ts';
import type { Log } from '../../system/log.ts';
import { Bell, pause, scoped } from '../../system/waiting.ts';
import type { JoinConfig } from '../join-config.ts';
import { servicesWork } from './kube-proxy.ts';
import { HostPath } from './layout.ts';
import { cniConfig, isIPv6, masqueradeRules, podCidrsOf, type Route, routeChanges, routesTo } from './network-plan.ts';
import { checkNode } from './node-checks.ts';
import { runProgram } from './programs.ts';
import { waitFor } from './wait.ts';

/** Marks the agent's routes, so that it can remove the stale ones and no others. */
export const ROUTE_PROTOCOL = '83';
/** Nothing announces a route that was removed behind the agent's back, or a renewed certificate. */
const RESYNC = 15 * SECOND;

/** Keeps this host's pod network in step with the cluster's Nodes. */
export class PodNetwork {
  readonly #join: JoinConfig;
  readonly #log: Log;
  #self: Node | undefined;
  /** The podCIDRs that the CNI config was written for. */
  #configured = '';
  #routeProblems: string[] = [];

  constructor(config: JoinConfig, log: Log) {
    this.#join = config;
    this.#log = log;
  }

  readonly isAllocated = (): boolean => podCidrsOf(this.#self).length > 0;

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const pem = await readText(HostPath.clientPem);
      if (pem) await scoped(signal, undefined, (scope) => this.#follow(pem, scope));
      else await pause(50, signal);
    }
  }

  /** Watches Nodes with the kubelet's credentials, until it has renewed them. */
  async #follow(pem: string, signal: AbortSignal): Promise<void> {
    const { server, ca } = this.#join;
    const client = new Client({ server, ca, cert: pem, key: pem }, { signal });
    const nodes = new Informer(client, Nodes);
    const bell = new Bell();
    nodes.subscribe((after, before) => {
      if (networkOf(after) !== networkOf(before)) bell.ring();
    });
    void nodes.run(signal);
    while (!signal.aborted && pem === (await readText(HostPath.clientPem))) {
      try {
        if (nodes.error) this.#log.warn(`cannot watch Nodes: ${messageOf(nodes.error)}`);
        if (nodes.synced) await this.#sync(nodes, signal);
        const works =
          !this.#self || !this.#configured || (await checkNode(client, this.#self, this.#routeProblems, signal));
        await bell.wait(works ? RESYNC : SECOND / 2, signal);
      } catch (error) {
        if (!signal.aborted) this.#log.error(`cannot set up the pod network: ${messageOf(error)}`);
        await bell.wait(SECOND, signal);
      }
    }
  }

  async #sync(nodes: Informer<Node>, signal: AbortSignal): Promise<void> {
    const { nodeName, networks } = this.#join;
    this.#self = nodes.get(nodeName);
    const podCidrs = podCidrsOf(this.#self);
    if (podCidrs.length === 0) return;
    const isNew = this.#configured !== podCidrs.join();
    if (isNew) {
      await Promise.all(podCidrs.map(enableForwarding));
      await runProgram('nft', [masqueradeRules(podCidrs, networks)], signal);
      await waitFor('kube-proxy to write its rules', () => servicesWork(podCidrs, signal), signal);
    }
    await this.#route(routesTo(nodes.list(), nodeName, networks), podCidrs, signal);
    if (!isNew) return;
    // This file comes last, since it is what makes the node Ready.
    await writeJson(join(HostPath.cniConfigs, '10-slipway.conflist'), cniConfig(podCidrs));
    this.#configured = podCidrs.join();
    this.#log.info(`the pod network ${podCidrs.join(', ')} is ready`);
  }

  async #route(wanted: readonly Route[], podCidrs: readonly string[], signal: AbortSignal): Promise<void> {
    const current = await Promise.all(podCidrs.map((cidr) => currentRoutes(isIPv6(cidr) ? '-6' : '-4', signal)));
    this.#routeProblems = [];
    for (const change of routeChanges(current.flat(), wanted)) {
      // One node with an unreachable address must not cut this one off from the rest.
      await runProgram('ip', ['route', ...change, 'proto', ROUTE_PROTOCOL], signal).catch((error: unknown) =>
        this.#routeProblems.push(messageOf(error)),
      );
    }
  }
}

function networkOf(node: Node | undefined): string {
  return JSON.stringify([node?.spec?.podCIDRs, node?.status?.addresses]);
}

function enableForwarding(cidr: string): Promise<void> {
  return writeFile(`/proc/sys/net/${isIPv6(cidr) ? 'ipv6/conf/all/forwarding' : 'ipv4/ip_forward'}`, '1');
}

async function currentRoutes(family: string, signal: AbortSignal): Promise<Route[]> {
  return JSON.parse(
    await runProgram('ip', [family, '-json', 'route', 'show', 'proto', ROUTE_PROTOCOL], signal),
  ) as Route[];
}
