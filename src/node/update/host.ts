import type { Part } from '../../api/node-updates.ts';
import type { Ignition } from './ignition.ts';

/** A rendered MachineConfig, as a host takes it. */
export interface HostConfig extends Ignition {
  /** Of the kubelet and kube-proxy. */
  readonly version: string;
}

/** What a host does about updates. Each change is safe to repeat; one that throws has been undone. */
export interface UpdatableHost {
  /** The version or revision of each part that this host runs. */
  readonly parts: () => ReadonlyMap<Part, string>;
  /** Throws unless the host holds the offered release, intact. It changes nothing that runs. */
  readonly verify: (offer: string) => Promise<void>;
  readonly take: (part: Part, version: string) => Promise<void>;
  /** Says what in the configuration this host cannot honour, if anything. */
  readonly refusal: (config: HostConfig) => string | undefined;
  readonly has: (config: HostConfig) => Promise<boolean>;
  readonly apply: (config: HostConfig) => Promise<void>;
}
