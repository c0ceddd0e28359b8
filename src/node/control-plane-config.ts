import type { ClusterNetworks } from './join-config.ts';

/** How one host runs etcd, Kubernetes' control plane and the operators. */
export interface ControlPlaneConfig {
  /** Holds `pki/`, which the installer fills with the cluster's keys, and `etcd/`. */
  readonly dataDir: string;
  /** Holds `etcd`, `kube-apiserver` and the other programs of the release. */
  readonly binDir: string;
  /** The address that the API server and etcd listen on and advertise. */
  readonly address: string;
  readonly ports: { readonly api: number; readonly etcd: number; readonly etcdPeer: number };
  /** Every other name and address by which clients reach the API server. */
  readonly apiNames: readonly string[];
  readonly networks: ClusterNetworks;
  /** A Unix socket in `dataDir` that takes all of the API server's traffic to nodes, pods and Services. */
  readonly egressSocket?: string;
  /** Arguments for `slipway operator`, beside its credentials. */
  readonly operatorArgs: readonly string[];
}
