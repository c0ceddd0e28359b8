// The agent's config for a host that is not local.
import type { Address } from '../api/core.ts';
import { Label } from '../api/names.ts';
import { MASTER_TAINT } from '../api/roles.ts';
import type { AgentConfig, CloudSettings } from '../node/agent/config.ts';
import { MasterPort, masterConfig } from '../node/control-plane-config.ts';
import type { JoinConfig } from '../node/join-config.ts';
import { httpsUrl } from '../system/urls.ts';

/** What the operators on such hosts are told. */
export interface HostsSite {
  readonly release: string;
  readonly masters: number;
  readonly cloud?: CloudSettings & { readonly ca: string };
}

/** What is the same on every host of a cluster. */
export interface HostsCluster extends Pick<JoinConfig, 'release' | 'ca' | 'networks' | 'registries'> {
  readonly masters: number;
  readonly masterAddresses: readonly string[];
  readonly apiNames: readonly string[];
  readonly apiVIP?: string;
  readonly cloud?: CloudSettings;
}

export interface NewHost {
  readonly nodeName: string;
  readonly address: string;
  readonly providerID?: string;
  readonly isMaster: boolean;
  readonly shared: boolean;
  readonly token: string;
}

/** A host's name and its address in the machine network, which its provider gives first. */
export function identityIn(addresses: readonly Address[] = []): Pick<NewHost, 'nodeName' | 'address'> | undefined {
  const [nodeName, address] = ['Hostname', 'InternalIP'].map(
    (wanted) => addresses.find(({ type }) => type === wanted)?.address,
  );
  return nodeName && address ? { nodeName: nodeName.toLowerCase(), address } : undefined;
}

export function hostsSiteOf({ release, masters, cloud, ca }: HostsCluster): HostsSite {
  return { release, masters, cloud: cloud && { ...cloud, ca } };
}

export function hostConfig(
  cluster: HostsCluster,
  { nodeName, address, providerID, isMaster, shared, token }: NewHost,
): AgentConfig {
  const { release, ca, networks, registries, masterAddresses, apiNames, apiVIP, cloud } = cluster;
  const operatorArgs = [`--on-hosts=${JSON.stringify(hostsSiteOf(cluster))}`];
  return {
    join: {
      nodeName,
      release,
      server: httpsUrl(masterAddresses[0] ?? '', MasterPort.api),
      // A restore replaces every master at once. A master would reach only itself by the VIP.
      masters: [...masterAddresses, ...(cloud && !isMaster ? [cloud.apiVIP] : [])],
      ca,
      token,
      providerID,
      nodeIPs: [address],
      labels: { [Label.nodeKind]: 'real' },
      taints: isMaster ? [MASTER_TAINT] : [],
      networks,
      registries,
    },
    controlPlane: isMaster ? masterConfig({ address, apiNames, apiVIP, networks, operatorArgs }) : undefined,
    cloud,
    sharedMachine: shared,
  };
}
