import { HostPath } from './agent/layout.ts';
import type { ClusterNetworks } from './join-config.ts';

/** What a real master listens on. Hosts must be able to reach all four. */
export const MasterPort = { api: 6443, agent: 6444, etcd: 2379, etcdPeer: 2380 } as const;

/** How one host runs etcd, Kubernetes' control plane and the operators. */
export interface ControlPlaneConfig {
  /** Holds `pki/` and `etcd/`. The installer puts the cluster's keys on the first master alone: the rest fetch them. */
  readonly dataDir: string;
  /** Holds `etcd`, `kube-apiserver` and the other programs of the release. */
  readonly binDir: string;
  /** The address that the API server and etcd listen on and advertise. */
  readonly address: string;
  readonly apiPort: number;
  /** Every other name and address by which clients reach the API server, such as a load balancer's. */
  readonly apiNames: readonly string[];
  /** A free IPv4 address in the masters' network. One live master holds it, and it leads to a ready API server. */
  readonly apiVIP?: string;
  readonly networks: ClusterNetworks;
  /** Where scheduled backups go, in place of `backups/` in `dataDir`. Masters may share it. */
  readonly backupDir?: string;
  /** How long the control plane's and real kubelets' certificates last, in milliseconds, if not a year. */
  readonly certificateLifetime?: number;
  /** A Unix socket in `dataDir` that takes all of the API server's traffic to nodes, pods and Services. */
  readonly egressSocket?: string;
  /** It stands alone and has many machines, so its processes get larger heaps. */
  readonly roomy?: boolean;
  /** Arguments for `slipway operator`, beside its credentials. */
  readonly operatorArgs: readonly string[];
}

/** The config of a real master, the first or any other, with the usual paths and port. */
export function masterConfig(settings: Omit<ControlPlaneConfig, 'dataDir' | 'binDir' | 'apiPort'>): ControlPlaneConfig {
  return { dataDir: HostPath.data, binDir: HostPath.bin, apiPort: MasterPort.api, ...settings };
}
