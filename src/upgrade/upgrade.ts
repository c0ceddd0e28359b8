import pRetry from 'p-retry';
import { findCondition } from '../api/conditions.ts';
import type { ClusterVersion } from '../api/config.ts';
import type { Node } from '../api/core.ts';
import { annotationOf, Config, Handover, hasFailedConfig } from '../api/node-updates.ts';
import { ClusterVersions, Nodes } from '../api/resources.ts';
import { readClusterState } from '../evidence/preflight/read-state.ts';
import { preflightUpdate } from '../health/preflight/update.ts';
import type { Report } from '../health/report.ts';
import { takeBackup } from '../install/backup/take.ts';
import { ClusterDirectory } from '../install/directory.ts';
import { refuseStopped } from '../install/platform-watch.ts';
import { announceWait, type Conclusion, type Run } from '../install/run.ts';
import { isStatus } from '../kube/api-error.ts';
import { Client } from '../kube/client.ts';
import type { Connection } from '../kube/connection.ts';
import { untilAnswering } from '../kube/ready.ts';
import { refuseOpenShift } from '../operators/prepare.ts';
import { CLUSTER_VERSION } from '../operators/runtime/operator-release.ts';
import { findRelease, nameOf, parseRelease, type Release } from '../release/releases.ts';
import { HOUR, MINUTE } from '../system/duration.ts';
import { Exit, SlipwayError } from '../system/errors.ts';
import { scoped } from '../system/waiting.ts';
import { type Following, followUpdate } from './follow.ts';
import { handOver, type OwnCluster } from './hand-over.ts';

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

/** With the cluster's directory, this command can hand it the release. */
async function ownCluster({ dir: path, binDir }: UpgradeOptions, { log }: Run): Promise<OwnCluster | undefined> {
  const dir = path === undefined ? undefined : new ClusterDirectory(path);
  const record = await dir?.read();
  if (dir && record) {
    log.open(dir.installLog);
    if (!record.hosts) await refuseStopped(dir, record);
    return { dir, record };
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

function isRefused({ status }: ClusterVersion): boolean {
  return findCondition(status?.conditions, 'ReleaseAccepted')?.status === 'False';
}

/** The cluster has this very request, and is still checking it. */
function isPending(version: ClusterVersion, { image }: Release, force: boolean): boolean {
  const { desiredUpdate } = version.spec;
  return desiredUpdate?.image === image && (desiredUpdate.force ?? false) === force && !isRefused(version);
}

function hasFailed(node: Node): boolean {
  return hasFailedConfig(node) || annotationOf(node, Handover.failure) !== undefined;
}

/** A host that has gone back does not try again by itself. Running the command again is the request to. */
async function retry(client: Client, node: Node, { log }: Run): Promise<void> {
  const config = hasFailedConfig(node) ? { [Config.state]: 'Working', [Config.reason]: null } : {};
  await client.patch(Nodes, node.metadata, { metadata: { annotations: { ...config, [Handover.failure]: null } } });
  log.info(`Node ${node.metadata.name} had failed, and tries again`);
}

/** Gives the report if it stops the update. The cluster runs the same checks again, and has the last word. */
async function failedPreflight(
  client: Client,
  { version }: Release,
  force: boolean,
  { log }: Run,
): Promise<Report | undefined> {
  const report = preflightUpdate(await readClusterState(client), version);
  for (const { message } of report.notes) log.info(`Note: ${message}`);
  if (report.verdict !== 'needs-action') return undefined;
  if (!force) return report;
  for (const { message } of report.causes) log.warn(`Forced past: ${message}`);
  return undefined;
}

type Start = Pick<Following, 'target' | 'generation'> | { readonly refusal: Report };

/** Asks for the update, unless that has been done. It may be cut short anywhere, and repeated. */
async function start(client: Client, own: OwnCluster | undefined, options: UpgradeOptions, run: Run): Promise<Start> {
  const { log } = run;
  const { force = false, binDir } = options;
  const asked = findRelease(options.to);
  const { version, current } = await readVersion(client);
  const { generation = 0 } = version.metadata;

  if (current.version === asked.version && current.revision >= asked.revision) {
    if (version.status?.history?.[0]?.state === 'Completed') return { target: current, generation };
    log.info(`The update to ${nameOf(current)} has begun already`);
    const failed = (await client.list(Nodes)).items.filter(hasFailed);
    // It may be the release that is at fault, so it is handed over afresh.
    if (own && current.image === asked.image && (failed.length > 0 || binDir !== undefined))
      await handOver(own, client, asked, binDir, run);
    for (const node of failed) await retry(client, node, run);
    return { target: current, generation };
  }
  if (isPending(version, asked, force) && binDir === undefined) {
    log.info(`The update to ${nameOf(asked)} has been asked for already`);
    return { target: asked, generation };
  }

  const refusal = current.version === asked.version ? undefined : await failedPreflight(client, asked, force, run);
  if (refusal) return { refusal };
  log.info(`Updating from ${nameOf(current)} to ${nameOf(asked)}`);
  if (own) {
    await handOver(own, client, asked, binDir, run);
    // The masters take their own, but those hold the request too, and a cluster restored from one goes on with it.
    log.info(await takeBackup(own.dir.path, undefined, run));
  }
  // The same request again would get the same answer again, though what was refused may have been put right.
  if (isRefused(version)) await request(client, null);
  const desiredUpdate = { version: asked.version, image: asked.image, force, architecture: null };
  return { target: asked, generation: (await request(client, desiredUpdate)).metadata.generation ?? 0 };
}

/** An API server may go away at any moment of an update, and then the work is done again once one answers. */
function despiteOutages<T>(client: Client, allowance: number, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const attempt = async (): Promise<T> => {
    await scoped(signal, allowance, (patience) => untilAnswering(client, patience));
    return work();
  };
  return pRetry(attempt, { retries: 5, shouldRetry: ({ error }) => isStatus(error, 0, 429, 500, 503, 504), signal });
}

/** Updates a cluster, or follows the update that it is in already. All progress is the cluster's, so this is safe to kill. */
export async function upgradeCluster(connection: Connection, options: UpgradeOptions, run: Run): Promise<Conclusion> {
  const { log, signal } = run;
  const { timeout = DEFAULT_TIMEOUT } = options;
  findRelease(options.to);
  const own = await ownCluster(options, run);
  return scoped(signal, undefined, async (scope) => {
    const client = new Client(connection, { signal: scope });
    const allowance = Math.min(timeout, API_ALLOWANCE);
    const started = await despiteOutages(client, allowance, scope, () => start(client, own, options, run));
    if ('refusal' in started) return { report: started.refusal, exit: Exit.needsAction };

    const name = nameOf(started.target);
    announceWait(log, timeout, `every node to run ${name}`);
    const outcome = await scoped(scope, timeout, (deadline) => followUpdate({ client, log, ...started }, deadline));
    // Left in place, a refused request would start an update by itself as soon as its obstacle was gone.
    if (outcome.refused) {
      await despiteOutages(client, allowance, scope, () => request(client, null));
      log.info('The request has been withdrawn, and nothing has changed');
    }
    if (outcome.exit === Exit.success) log.info(`Every node runs ${name}`);
    return outcome;
  });
}
