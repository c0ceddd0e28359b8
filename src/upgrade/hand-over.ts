// Brings a release to the hosts of a cluster whose directory this command has.
import { basename, dirname, join, relative } from 'node:path';
import pMap from 'p-map';
import { Nodes } from '../api/resources.ts';
import type { ClusterDirectory, ClusterRecord } from '../install/directory.ts';
import { PARALLEL } from '../install/hosts/check-hosts.ts';
import type { Host } from '../install/hosts/host.ts';
import type { Run } from '../install/run.ts';
import type { Client } from '../kube/client.ts';
import { HostPath } from '../node/agent/layout.ts';
import { assembleRelease } from '../node/update/assemble.ts';
import { WITH_KUBELET } from '../node/update/release-state.ts';
import { filesUnder, withArchive } from '../providers/ssh/bundle.ts';
import { copyToHost } from '../providers/ssh/scripts.ts';
import { InRelease, MANIFEST, releaseFolder } from '../release/folder.ts';
import type { Release } from '../release/releases.ts';
import { Exit, messageOf, SlipwayError } from '../system/errors.ts';

export interface OwnCluster {
  readonly dir: ClusterDirectory;
  readonly record: ClusterRecord;
}

function workersNeed(path: string): boolean {
  return dirname(path) === InRelease.programs
    ? WITH_KUBELET.includes(basename(path))
    : dirname(path) !== InRelease.images;
}

async function copyRelease(dir: ClusterDirectory, release: Release, host: Host, signal: AbortSignal): Promise<void> {
  const [source, target] = [releaseFolder(dir.platform.shelf, release), releaseFolder(HostPath.releases, release)];
  const isManifest = ([path]: [string, string]): number => Number(path === join(target, MANIFEST));
  // The manifest goes last, so a copy that is cut short has not arrived.
  const files = (await filesUnder(source, target))
    .filter(([path]) => host.role === 'master' || workersNeed(relative(target, path)))
    .sort((a, b) => isManifest(a) - isManifest(b));
  await withArchive(dir.scratch, new Map(files), {}, (archive) => copyToHost(host.ssh, archive, signal)).catch(
    (cause: unknown) => {
      throw new SlipwayError('ReleaseNotCopied', `cannot copy the release to ${host.nodeName}: ${messageOf(cause)}`, {
        exit: Exit.infrastructure,
        remedy: 'Mend that, and run the command again.',
        cause,
      });
    },
  );
}

/** Local hosts all see the platform's shelf. The user's own get a copy over ssh. */
export async function handOver(
  { dir, record }: OwnCluster,
  client: Client,
  release: Release,
  binDir: string | undefined,
  { log, signal }: Run,
): Promise<void> {
  await assembleRelease(dir.platform.shelf, release, { binDir, realNodes: record.plan.nodes === 'real', log, signal });
  if (!record.hosts) return;
  const members = new Set((await client.list(Nodes)).items.map(({ metadata }) => metadata.name));
  const hosts = record.hosts.filter(({ nodeName }) => members.has(nodeName));
  log.info(`Copying the release to ${hosts.length} host(s)`);
  await pMap(hosts, (host) => copyRelease(dir, release, host, signal), PARALLEL);
}
