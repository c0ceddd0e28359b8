import { findCondition } from '../api/conditions.ts';
import type { ClusterVersion } from '../api/config.ts';
import { annotationOf, Config, Handover, hasFailedConfig } from '../api/node-updates.ts';
import { ClusterVersions, Nodes } from '../api/resources.ts';
import { ClusterDirectory } from '../install/directory.ts';
import { refuseStopped } from '../install/platform-watch.ts';
import { announceWait, type Conclusion, type Run } from '../install/run.ts';
import { Client } from '../kube/client.ts';
import type { Connection } from '../kube/connection.ts';
import { untilAnswering } from '../kube/ready.ts';
import { hopObjections } from '../operators/cluster-version/preconditions.ts';
import { refuseOpenShift } from '../operators/prepare.ts';
import { CLUSTER_VERSION } from '../operators/runtime/operator-release.ts';
import { shelveRelease } from '../providers/local/releases.ts';
import { findRelease, nameOf, parseRelease, type Release } from '../release/releases.ts';
import { HOUR, MINUTE } from '../system/duration.ts';
import { Exit, SlipwayError } from '../system/errors.ts';
import { scoped } from '../system/waiting.ts';
import { followUpdate } from './follow.ts';

const DEFAULT_TIMEOUT = 2 * HOUR;
/** An earlier run may have been killed just as the only API server was restarting. */
const API_ALLOWANCE = MINUTE;

export interface UpgradeOptions {
  readonly to: string;
  readonly dir?: string;
  readonly force?: boolean;
  readonly timeout?: number;
  readonly binDir?: string;
}

/** The directory of a cluster on the local platform, which this command can hand the release to. */
async function localDirectory(
  { dir: path, binDir }: UpgradeOptions,
  { log }: Run,
): Promise<ClusterDirectory | undefined> {
  const dir = path === undefined ? undefined : new ClusterDirectory(path);
  const record = await dir?.read();
  if (dir && record) {
    log.open(dir.installLog);
    await refuseStopped(dir, record);
    return dir;
  }
  if (binDir === undefined) return undefined;
  throw new SlipwayError('Usage', "--bin-dir needs the cluster's own directory, named with --dir", {
    exit: Exit.usage,
  });
}

async function readVersion(client: Client): Promise<{ version: ClusterVersion; current: Release }> {
  await refuseOpenShift(client);
  const version = await client.get(ClusterVersions, CLUSTER_VERSION);
  const current = parseRelease(version?.status?.desired.image);
  if (version && current) return { version, current };
  throw new SlipwayError('NotOurCluster', `the cluster at ${client.server} runs no release of Slipway's`);
}

function request(client: Client, desiredUpdate: object | null): Promise<ClusterVersion> {
  return client.patch(ClusterVersions, CLUSTER_VERSION, { spec: { desiredUpdate } });
}

/** A host that has gone back does not try again by itself. Running the command again is the request to. */
async function retryFailedHosts(client: Client, { log }: Run): Promise<void> {
  for (const node of (await client.list(Nodes)).items) {
    if (!hasFailedConfig(node) && !annotationOf(node, Handover.failure)) continue;
    const config = hasFailedConfig(node) ? { [Config.state]: 'Working', [Config.reason]: null } : {};
    await client.patch(Nodes, node.metadata, { metadata: { annotations: { ...config, [Handover.failure]: null } } });
    log.info(`Node ${node.metadata.name} had failed, and tries again`);
  }
}

function refuseImpossible(current: Release, target: Release): void {
  const [objection] = hopObjections(current, target);
  if (!objection) return;
  throw new SlipwayError('ReleaseRefused', objection.message, {
    exit: Exit.needsAction,
    remedy: 'Nothing was changed. See where the cluster can go: oc adm upgrade',
  });
}

/** Updates a cluster, or follows the update that it is in already. All progress is the cluster's, so this is safe to kill. */
export async function upgradeCluster(connection: Connection, options: UpgradeOptions, run: Run): Promise<Conclusion> {
  const { log, signal } = run;
  const { force = false, binDir, timeout = DEFAULT_TIMEOUT } = options;
  const asked = findRelease(options.to);
  const dir = await localDirectory(options, run);
  return scoped(signal, undefined, async (scope) => {
    const client = new Client(connection, { signal: scope });
    await scoped(scope, Math.min(timeout, API_ALLOWANCE), (patience) => untilAnswering(client, patience));
    const { version, current } = await readVersion(client);
    const isResumed = current.version === asked.version && current.revision >= asked.revision;
    const target = isResumed ? current : asked;
    const supply = async (): Promise<void> => {
      if (dir && target.image === asked.image) await shelveRelease(dir.platform, target, { binDir, log, signal });
    };

    let { generation = 0 } = version.metadata;
    if (!isResumed) {
      refuseImpossible(current, target);
      log.info(`Updating from ${nameOf(current)} to ${nameOf(target)}`);
      await supply();
      // The same request again would get the same answer again, though what was refused may have been put right.
      if (findCondition(version.status?.conditions, 'ReleaseAccepted')?.status === 'False') await request(client, null);
      const desiredUpdate = { version: target.version, image: target.image, force, architecture: null };
      generation = (await request(client, desiredUpdate)).metadata.generation ?? 0;
    } else if (version.status?.history?.[0]?.state !== 'Completed') {
      log.info(`The update to ${nameOf(target)} has begun already`);
      if (binDir !== undefined) await supply();
      await retryFailedHosts(client, run);
    }

    announceWait(log, timeout, `every node to run ${nameOf(target)}`);
    const outcome = await scoped(scope, timeout, (deadline) =>
      followUpdate({ client, target, generation, log }, deadline),
    );
    // Left in place, a refused request would start an update by itself as soon as its obstacle was gone.
    if (outcome.refused) await request(client, null);
    if (outcome.exit === Exit.success) log.info(`Every node runs ${nameOf(target)}`);
    return outcome;
  });
}
