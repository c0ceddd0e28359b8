import type { Node } from '../api/core.ts';
import { isTrue } from '../api/conditions.ts';
import { CONSOLE_NODE_PORT } from '../api/names.ts';
import { isMasterNode } from '../api/roles.ts';
import type { Client } from '../kube/client.ts';
import type { Provisioner } from '../providers/baremetal/provisioner.ts';
import { HostedLocalProvider } from '../providers/baremetal/simulated/provider.ts';
import { SimulatedProvisioner } from '../providers/baremetal/simulated/provisioner.ts';
import type { HostsSite } from '../providers/host-config.ts';
import { localSupply } from '../providers/local/releases.ts';
import type { PlatformStore } from '../providers/local/store.ts';
import type { Provider } from '../providers/provider.ts';
import type { ReleaseSupply } from '../providers/release-supply.ts';
import { hostProvider } from '../providers/ssh/provider.ts';
import { LOOPBACK } from '../system/ports.ts';
import { httpsUrl } from '../system/urls.ts';

/** What the operators know of the platform that a cluster of Slipway's stands on. */
export interface Site {
  readonly release: string;
  readonly masters: number;
  readonly nodes: 'simulated' | 'real';
  /** Where users reach the console, given the Nodes. */
  readonly consoleUrl: (nodes: readonly Node[]) => string | undefined;
  /** Called for each term of leadership, since another leader may have made instances in between. */
  readonly openProvider: (client: Client, term: AbortSignal) => Promise<Provider>;
  readonly supply?: ReleaseSupply;
  /** Stands in for Ironic where BareMetalHosts are simulated. */
  readonly provisioner?: Provisioner;
}

export async function localSite(store: PlatformStore): Promise<Site> {
  const { release, masters, nodes, ports } = await store.settings();
  return {
    release,
    masters,
    nodes,
    consoleUrl: () => httpsUrl(LOOPBACK, ports.console),
    openProvider: (client) => HostedLocalProvider.open(store, client),
    provisioner: new SimulatedProvisioner(store),
    supply: localSupply(store),
  };
}

function readyMaster(nodes: readonly Node[]): string | undefined {
  const ready = nodes.filter((node) => isMasterNode(node) && isTrue(node.status?.conditions, 'Ready'));
  return ready
    .flatMap(({ status }) => status?.addresses?.find(({ type }) => type === 'InternalIP')?.address ?? [])
    .sort()[0];
}

export function hostsSite({ release, masters, cloud }: HostsSite): Site {
  const consoleUrl = (nodes: readonly Node[]): string | undefined => {
    const host = cloud?.apiHost ?? readyMaster(nodes);
    return host && httpsUrl(host, CONSOLE_NODE_PORT);
  };
  const openProvider = async (client: Client): Promise<Provider> =>
    cloud ? (await import('../providers/cloud/providers.ts')).openCloudProvider(cloud, cloud.ca, client) : hostProvider;
  return { release, masters, nodes: 'real', consoleUrl, openProvider };
}
