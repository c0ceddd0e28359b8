// Brings a release to the hosts of a cluster whose directory this command has.
import { relative } from 'node:path';
import pMap from 'p-map';
import { Nodes } from '../api/resources.ts';
import { adminAccess } from '../install/admin-access.ts';
import type { ClusterDirectory, ClusterRecord } from '../install/directory.ts';
import { PARALLEL } from '../install/hosts/check-hosts.ts';
import type { Host } from '../install/hosts/host.ts';
import { masterAgents } from '../install/master-agents.ts';
import type { Run } from '../install/run.ts';
import type { Client } from '../kube/client.ts';
import { HostPath } from '../node/agent/layout.ts';
import { packRelease } from '../node/control-plane/release-routes.ts';
import { assembleRelease } from '../node/update/assemble.ts';
import { workersNeed } from '../node/update/release-state.ts';
import { withArchive } from '../providers/ssh/archive.ts';
import { filesUnder } from '../providers/ssh/bundle.ts';
import { copyToHost } from '../providers/ssh/scripts.ts';
import { releaseFolder } from '../release/folder.ts';
import type { Release } from '../release/releases.ts';
import { Exit, messageOf, SlipwayError } from '../system/errors.ts';

export interface OwnCluster {
  readonly dir: ClusterDirectory;
  readonly record: ClusterRecord;
}

function notCopied(target: string): (cause: unknown) => never {
  return (cause) => {
    throw new SlipwayError('ReleaseNotCopied', `cannot copy the release to ${target}: ${messageOf(cause)}`, {
      exit: Exit.infrastructure,
      remedy: 'Mend that, and run the command again.',
      cause,
    });
  };
}

async function copyRelease(dir: ClusterDirectory, release: Release, host: Host, signal: AbortSignal): Promise<void> {
  const [source, target] = [releaseFolder(dir.platform.shelf, release), releaseFolder(HostPath.releases, release)];
  const files = (await filesUnder(source, target)).filter(
    ([path]) => host.role === 'master' || workersNeed(relative(target, path)),
  );
  await withArchive(dir.scratch, new Map(files), {}, (archive) => copyToHost(host.ssh, archive, signal)).catch(
    notCopied(host.nodeName),
  );
}

/** Local hosts all see the platform's shelf. The user's own get a copy over ssh, and a cloud's fetch it from a master. */
export async function handOver(
  { dir, record }: OwnCluster,
  client: Client,
  release: Release,
  binDir: string | undefined,
  { log, signal }: Run,
): Promise<void> {
  await assembleRelease(dir.platform.shelf, release, { binDir, realNodes: record.plan.nodes === 'real', log, signal });
  if (record.apiHost !== undefined) {
    log.info('Handing the release to a master');
    const { client: agents } = await masterAgents(dir, await adminAccess(dir, record), signal);
    await agents
      .bringRelease(record.apiHost, release, await packRelease(dir.platform.shelf, release, true))
      .catch(notCopied('a master'));
  }
  if (!record.hosts) return;
  const members = new Set((await client.list(Nodes)).items.map(({ metadata }) => metadata.name));
  const hosts = record.hosts.filter(({ nodeName }) => members.has(nodeName));
  log.info(`Copying the release to ${hosts.length} host(s)`);
  await pMap(hosts, (host) => copyRelease(dir, release, host, signal), PARALLEL);
}
