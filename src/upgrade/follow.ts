import { findCondition } from '../api/conditions.ts';
import type { ClusterVersion } from '../api/config.ts';
import type { Node } from '../api/core.ts';
import { HOST_UPDATE_FAILED } from '../api/node-updates.ts';
import { ClusterVersions, DisruptionBudgets, MachineConfigPools, Nodes } from '../api/resources.ts';
import { EVIDENCE_KINDS } from '../evidence/kinds.ts';
import { examine, type Judgement } from '../health/judge.ts';
import type { Cause, Report } from '../health/report.ts';
import { subject } from '../health/wording.ts';
import { ClusterWatch } from '../install/cluster-watch.ts';
import type { Conclusion } from '../install/run.ts';
import { Cache } from '../kube/cache.ts';
import type { Client } from '../kube/client.ts';
import type { Release } from '../release/releases.ts';
import { MINUTE, SECOND } from '../system/duration.ts';
import { Exit } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { Bell, pause, scoped } from '../system/waiting.ts';
import { progressLines } from './progress.ts';

/** These stop an update until somebody acts. */
const STOPPERS = ['PoolPaused', 'PoolDegraded', HOST_UPDATE_FAILED];

/**
 * How long the verdict must be that someone has to act before the command gives up. The update itself never does.
 * Much that is alarming at rest, such as an API server that does not answer, is part of one.
 */
const PATIENCE = { stopped: 2 * SECOND, applied: 30 * SECOND, underWay: 5 * MINUTE };

const KINDS = EVIDENCE_KINDS.filter(
  ({ install, afterRestart, resource }) =>
    (install && !afterRestart) || resource === MachineConfigPools || resource === DisruptionBudgets,
);

export interface Following {
  readonly client: Client;
  readonly target: Release;
  /** The ClusterVersion's generation that holds the request. What its status said before then is no answer. */
  readonly generation: number;
  readonly log: Log;
}

export interface UpdateOutcome extends Conclusion {
  /** The cluster did not accept the release, and nothing has changed. */
  readonly refused: boolean;
}

type Stage = 'requested' | 'refused' | 'applying' | 'applied';

function stageOf(version: ClusterVersion | undefined, { target, generation }: Following): Stage {
  const { observedGeneration = 0, history: [head] = [], conditions } = version?.status ?? {};
  if (head?.image === target.image) return head.state === 'Completed' ? 'applied' : 'applying';
  const isRefused =
    observedGeneration >= generation && findCondition(conditions, 'ReleaseAccepted')?.status === 'False';
  return isRefused ? 'refused' : 'requested';
}

function cause(code: string, message: string, remedy: string, objects: Cause['objects']): Cause {
  return { code, message, remedy, objects, symptoms: [], evidence: [] };
}

/** What is between this cluster and the release, where the cluster itself sees nothing amiss. */
function shortfall(stage: Stage, nodes: readonly Node[], { version, image }: Release): Cause[] {
  if (stage === 'requested') {
    const objects = [{ kind: ClusterVersions.kind, name: 'version' }];
    return [cause('UpdateNotStarted', `The cluster has not accepted ${image} yet`, 'See why: oc adm upgrade', objects)];
  }
  const outdated = nodes
    .filter(({ status }) => status?.nodeInfo?.kubeletVersion !== `v${version}`)
    .map(({ metadata }) => ({ kind: Nodes.kind, name: metadata.name }));
  if (stage !== 'applied' || outdated.length === 0) return [];
  const remedy = 'Slipway updates only the nodes that its agent runs. Update any other by hand, or remove it.';
  return [
    cause('NodeOutdated', subject('Node', outdated, `does not run ${version}|do not run ${version}`), remedy, outdated),
  ];
}

function patienceFor(stage: Stage, { findings, situation }: Judgement): number {
  const isMoving = situation.snapshot.nodes.some(({ updating, configReason }) => updating && !configReason);
  const isStopped = !isMoving && findings.some(({ code, urgency }) => urgency === 'act' && STOPPERS.includes(code));
  if (stage === 'applied') return PATIENCE.applied;
  return stage === 'applying' && isStopped ? PATIENCE.stopped : PATIENCE.underWay;
}

/** The refusal is what matters, whatever else there is to say about the cluster. */
function refusalFirst(report: Report): Report {
  const rank = ({ code }: Cause): number => Number(code !== 'ReleaseRefused');
  return { ...report, causes: report.causes.toSorted((a, b) => rank(a) - rank(b)) };
}

/** Follows an update until every node runs the release and the cluster is healthy, someone has to act, or the signal aborts. */
export function followUpdate(following: Following, deadline: AbortSignal): Promise<UpdateOutcome> {
  const { client, target, log } = following;
  return scoped(deadline, undefined, async (signal) => {
    const bell = new Bell();
    const cache = new Cache(client, signal);
    const watch = new ClusterWatch(client.server, cache, KINDS, bell.ring);
    const [versions, nodes] = [cache.informer(ClusterVersions), cache.informer(Nodes)];
    const showProgress = progressLines(target, log);
    let fineAt = Date.now();
    let patience = PATIENCE.underWay;

    for (;;) {
      const started = performance.now();
      const judgement = examine(watch.snapshot(), { now: Date.now() });
      const { report } = judgement;
      const stage = stageOf(versions.get('version'), following);
      const missing = shortfall(stage, nodes.list(), target);
      if (!watch.starting) showProgress(judgement, stage !== 'requested' && stage !== 'refused');
      if (stage === 'applied' && report.verdict === 'healthy' && missing.length === 0)
        return { report, exit: Exit.success, refused: false };

      const isLeftBehind = stage === 'applied' && report.verdict === 'healthy';
      const allowed = patienceFor(stage, judgement);
      if (allowed !== patience || (report.verdict !== 'needs-action' && !isLeftBehind)) fineAt = Date.now();
      patience = allowed;
      const refused = stage === 'refused' && !judgement.situation.snapshot.unreachable;
      if (refused || signal.aborted || Date.now() - fineAt > patience) {
        const causes = [...refusalFirst(report).causes, ...missing];
        return { report: { ...report, verdict: 'needs-action', causes }, exit: Exit.needsAction, refused };
      }
      // Judging may take a tenth of the time at most, however large the cluster.
      await pause(Math.max(50, (performance.now() - started) * 10), signal);
      await bell.wait(SECOND, signal);
    }
  });
}
