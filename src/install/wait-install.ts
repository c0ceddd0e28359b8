import { EVIDENCE_KINDS } from '../evidence/kinds.ts';
import { type ConsoleProbe, type InstallVerdict, judgeInstall } from '../health/install.ts';
import type { Report } from '../health/report.ts';
import type { Snapshot } from '../health/snapshot.ts';
import { Cache } from '../kube/cache.ts';
import type { Client } from '../kube/client.ts';
import { SECOND } from '../system/duration.ts';
import { messageOf, SlipwayError } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { Bell, pause, scoped } from '../system/waiting.ts';
import { ClusterWatch } from './cluster-watch.ts';
import { probeConsole } from './console-probe.ts';

export interface InstallWait {
  readonly client: Client;
  readonly workers?: number;
  readonly masters?: number;
  /** The time of a restart: only what has been heard from since then counts. */
  readonly since?: number;
  readonly consoleProbe: boolean;
  readonly log: Log;
}

/** An API server that has just started refuses everybody for a moment. */
const REFUSAL_ALLOWANCE = 5 * SECOND;

/** Why the console is not to be asked, if it is not. */
function consoleExemption({ operators }: Snapshot, wanted: boolean): string | undefined {
  if (!wanted) return 'the probe was turned off';
  return operators.length > 0 && !operators.some(({ name }) => name === 'console')
    ? 'the cluster has no console operator'
    : undefined;
}

/** The summary and the first cause in one line, without saying anything twice. */
export function headline({ summary, causes: [first] }: Report): string {
  if (!first || summary.includes(first.message)) return summary;
  return first.message.startsWith(summary.replace(/ \(.*/, '')) ? first.message : `${summary}. ${first.message}`;
}

/** Says what is being waited for whenever that changes, but at most once a second. */
function progressLines(log: Log): (report: Report) => void {
  let last = { line: '', at: Date.now() - SECOND / 2 };
  return (report) => {
    const line = headline(report);
    if (line === last.line || Date.now() - last.at < SECOND) return;
    last = { line, at: Date.now() };
    log.info(`Waiting: ${line}`);
  };
}

/** Waits until the install is complete, or cannot become so. When the signal aborts, it gives the verdict of a time-out. */
export function waitForInstall(
  { client, consoleProbe, log, ...asked }: InstallWait,
  deadline: AbortSignal,
): Promise<InstallVerdict> {
  return scoped(deadline, undefined, async (signal) => {
    const bell = new Bell();
    const kinds = EVIDENCE_KINDS.filter((kind) => kind.install && (asked.since !== undefined || !kind.afterRestart));
    const watch = new ClusterWatch(client.server, new Cache(client, signal), kinds, bell.ring);
    const progress = progressLines(log);
    const judge = (snapshot: Snapshot, console: ConsoleProbe): InstallVerdict =>
      judgeInstall(snapshot, { ...asked, now: Date.now(), console, timedOut: signal.aborted });
    let failedProbe: ConsoleProbe | undefined;
    let welcome = Date.now();

    for (;;) {
      const refusal = watch.refusal();
      if (refusal === undefined) welcome = Date.now();
      if (Date.now() - welcome > REFUSAL_ALLOWANCE) {
        throw new SlipwayError('AccessRefused', `${client.server} refuses these credentials: ${messageOf(refusal)}`, {
          remedy: 'Use a kubeconfig that may list nodes, clusteroperators and clusterversions.',
        });
      }

      const started = performance.now();
      const snapshot = watch.snapshot();
      const exemption = consoleExemption(snapshot, consoleProbe);
      let verdict = judge(snapshot, {
        state: 'not-probed',
        reason: exemption ?? 'it is asked last, once the rest is complete',
      });
      const cost = performance.now() - started;
      if (verdict.state === 'complete' && exemption === undefined) {
        const probe = signal.aborted ? undefined : await probeConsole(client, signal);
        // A probe that the deadline cut short says less than the one before it.
        if (probe?.state === 'failed' && !signal.aborted) failedProbe = probe;
        verdict = judge(watch.snapshot(), probe?.state === 'answered' ? probe : (failedProbe ?? { state: 'pending' }));
      }
      if (verdict.state !== 'waiting' || signal.aborted) return verdict;
      progress(verdict.report);
      // Judging may take a thirtieth of the time at most, however large the cluster.
      await pause(Math.max(20, cost * 30), signal);
      await bell.wait(SECOND, signal);
    }
  });
}
