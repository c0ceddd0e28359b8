import type { ControlPlaneConfig } from '../../node/control-plane-config.ts';
import type { ClusterNetworks, JoinConfig } from '../../node/join-config.ts';

/** The settings of one cluster's local platform: `platform.json` in its folder. */
export interface LocalPlatform {
  readonly infraID: string;
  readonly nodes: 'simulated' | 'real';
  readonly release: string;
  readonly masters: number;
  readonly binDir: string;
  readonly networks: ClusterNetworks;
  /** Ports on the loopback address of the machine that Slipway runs on. `agents` leads to real masters' agents. */
  readonly ports: { readonly api: number; readonly console: number; readonly agents?: number };
  /** The API server's address as the nodes reach it. */
  readonly server: string;
  /** The names by which users reach it. */
  readonly apiNames: readonly string[];
  readonly ca: string;
  readonly faults: readonly { readonly kind: string; readonly pool: string; readonly count?: number }[];
  /** Host names to give out, by pool, before falling back to the Machine's name. */
  readonly hostNames: Readonly<Record<string, readonly string[]>>;
}

export interface NetworkInterface {
  /** Network 0 is the machine network; the rest are additional networks. */
  readonly network: number;
  /** One for each IP family, with its prefix length: `10.0.0.10/16`. A network's first address is its gateway. */
  readonly cidrs: readonly string[];
}

/** A machine of the local platform: `instances/<name>.json`. It never changes once written. */
export interface LocalInstance {
  readonly name: string;
  readonly id: string;
  /** Its place in each of its networks. */
  readonly number: number;
  readonly type: string;
  readonly hostname: string;
  readonly interfaces: readonly NetworkInterface[];
  readonly fault?: string;
  /** What the host boots with. Without it, nothing boots. */
  readonly userData?: JoinConfig;
  /** Set on masters, when nodes are real. Paths are the host's own. */
  readonly controlPlane?: ControlPlaneConfig;
}

/** Boots the local platform's machines. The platform calls it for one instance at a time, but for many at once. */
export interface Driver {
  /** Powers the machine on, or adopts it if it is running. `disk` is a folder that lasts until the machine is deleted. */
  boot(instance: LocalInstance, disk: string): Promise<void>;
  /** Cuts its power, with no goodbye to the cluster. Does nothing to a machine that is off. */
  halt(instance: LocalInstance): Promise<void>;
}
