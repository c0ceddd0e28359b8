import type { Taint } from '../api/core.ts';
import type { Labels } from '../api/meta.ts';

export interface ClusterNetworks {
  readonly machineNetworks: readonly string[];
  readonly serviceNetworks: readonly string[];
  readonly clusterNetworks: readonly { readonly cidr: string; readonly hostPrefix: number }[];
}

/** How a host reaches image registries. */
export interface RegistrySettings {
  readonly proxy?: { readonly httpProxy?: string; readonly httpsProxy?: string; readonly noProxy?: string };
  /** Certificates to trust beside the host's own, as PEM. */
  readonly trustBundle?: string;
  /** Logins, as the JSON of a Docker config. */
  readonly pullSecret?: string;
  readonly mirrors?: readonly { readonly source: string; readonly mirrors: readonly string[] }[];
}

/** All that a host needs to become a node. It holds one short-lived token, and never a key. */
export interface JoinConfig {
  readonly nodeName: string;
  /** The Kubernetes version. */
  readonly release: string;
  /** An API server, as this host reaches it. */
  readonly server: string;
  /** Masters' addresses, to fail over to until the host has joined and follows the list itself. */
  readonly masters?: readonly string[];
  /** The certificate that signs the API server's, and its clients'. */
  readonly ca: string;
  /** Good for asking for this node's first certificate, until it has joined. */
  readonly token: string;
  readonly providerID?: string;
  /** The addresses that the kubelet reports: one for each IP family of the machine network. */
  readonly nodeIPs: readonly string[];
  readonly labels: Labels;
  readonly taints: readonly Taint[];
  readonly networks: ClusterNetworks;
  readonly registries?: RegistrySettings;
}
