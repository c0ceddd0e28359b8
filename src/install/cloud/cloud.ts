import type { Machine } from '../../api/machine.ts';
import type { Manifest } from '../../api/meta.ts';
import type { Instance } from '../../providers/provider.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import type { Role } from '../plan.ts';
import type { Run } from '../run.ts';

/** What a cloud is opened with: the `cloud` and `cloudSecrets` that its part of the install-config gave. */
export interface CloudContext<Settings, Secrets = undefined> extends Run {
  readonly dir: ClusterDirectory;
  readonly record: ClusterRecord;
  readonly settings: Settings;
  readonly secrets: Secrets;
}

/**
 * The installer's side of a platform on which the cluster makes its own hosts: OpenStack, or bare metal.
 * Opening one contacts nothing. Each step is safe to repeat, since the installer may be killed in any.
 */
export interface Cloud {
  readonly timeout: number;
  /** The platform's name in the Infrastructure object. */
  readonly type: string;
  providerSpec(role: Role): Record<string, unknown>;
  /** Its own manifests, by file. They hold no secret. */
  manifests(): [string, Manifest][];
  /** Throws what would keep the install from completing. It changes nothing. */
  check(): Promise<void>;
  /** Makes what all hosts need, and gives the address by which the masters' VIP is reached from here. */
  prepare(): Promise<string>;
  /** Makes the first master's instance, and returns once that has its addresses. `userData` takes its host name. */
  found(machine: Machine, userData: (hostname: string) => string): Promise<Instance>;
  /** Objects that are applied ahead of the manifests, on every run, and lie in no file. */
  handOver(): Promise<Manifest[]>;
  /** Removes all that the cluster owns, and nothing else. */
  destroy(): Promise<void>;
  /** What a restore needs. Without it, a restore is refused. */
  readonly recovery?: {
    /** Returns once no master's instance is left. */
    removeMasters(): Promise<void>;
    /** The cluster's other instances, by the names of their Machines. */
    workers(): Promise<Map<string, Instance>>;
  };
}
