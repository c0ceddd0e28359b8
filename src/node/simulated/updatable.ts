import { join } from 'node:path';
import { MASTER_TAINT } from '../../api/roles.ts';
import { sameJson } from '../../kube/write-status.ts';
import { compareVersions } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import { readText, writePrivate } from '../../system/files.ts';
import { pause } from '../../system/waiting.ts';
import type { JoinConfig } from '../join-config.ts';
import type { UpdatableHost } from '../update/host.ts';
import type { HostReleases } from '../update/host-releases.ts';
import { ManagedFiles } from '../update/managed-files.ts';

const RESTART_TIME = SECOND / 2;

export interface SimulatedUpdates extends UpdatableHost {
  readonly kubeletVersion: () => string;
}

/**
 * A simulated host's kubelet only changes its version, and its files go to `root/` on its disk, where no unit runs.
 * Its masters share `releases`, the one real control plane.
 */
export async function simulatedUpdates(
  config: JoinConfig,
  disk: string,
  releases: HostReleases,
  power: AbortSignal,
): Promise<SimulatedUpdates> {
  const versionFile = join(disk, 'kubelet-version');
  const files = new ManagedFiles(join(disk, 'root'), join(disk, 'machine-config'));
  const isMaster = config.taints.some(({ key }) => key === MASTER_TAINT.key);
  let version = (await readText(versionFile)) ?? config.release;
  return {
    kubeletVersion: () => version,
    parts: () => releases.parts(isMaster),
    verify: releases.verify,
    take: releases.take,
    refusal: () => undefined,
    has: async ({ version: wanted, ...ignition }) =>
      compareVersions(version, wanted) >= 0 && sameJson(await files.settled(), ignition),
    async apply(wanted) {
      await files.write(wanted).catch(async (error: unknown) => {
        await files.write(await files.settled());
        throw error;
      });
      await pause(RESTART_TIME, power);
      power.throwIfAborted();
      await files.settle(wanted);
      if (compareVersions(version, wanted.version) >= 0) return;
      await writePrivate(versionFile, wanted.version);
      version = wanted.version;
    },
  };
}
