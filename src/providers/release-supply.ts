import type { Release } from '../release/releases.ts';

/**
 * How a platform brings releases to its hosts, if it can do so by itself. Without one, whoever starts an update
 * first copies the release folder to each host. Either way it is the hosts that verify it.
 */
export interface ReleaseSupply {
  /** Whether the hosts have the release's folder by now. It throws if this attempt to get it has failed. */
  readonly deliver: (release: Release, attempt: string) => Promise<boolean>;
  /** Makes new machines boot this release. */
  readonly bootWith: (release: Release) => Promise<void>;
}
