import type { NetworkInterface } from '../driver.ts';
import type { HostCgroup } from './cgroups.ts';

/** A file or folder of the machine that a host sees. */
export interface Share {
  readonly source: string;
  readonly target: string;
  readonly writable?: boolean;
}

/** What the driver tells a host's first program. */
export interface BootPlan {
  readonly hostname: string;
  readonly interfaces: readonly NetworkInterface[];
  readonly switchNamespace: string;
  readonly cgroups: readonly HostCgroup[];
  readonly shares: readonly Share[];
}

/** A host's disk is its root, so these paths are both the host's own and relative to its disk. */
export const DiskPath = {
  bootPlan: '/etc/slipway/boot.json',
  agentConfig: '/etc/slipway/agent.json',
  /** Written when the host has its root and its network. */
  booted: '/etc/slipway/booted',
  app: '/opt/slipway/app',
  platform: '/run/slipway/platform',
} as const;
