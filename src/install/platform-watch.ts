import { join } from 'node:path';
import { readFailures } from '../node/supervisor.ts';
import { runningHosts } from '../providers/local/real/host.ts';
import { hostFailures } from '../providers/local/real/host-logs.ts';
import { SECOND } from '../system/duration.ts';
import { Exit, SlipwayError } from '../system/errors.ts';
import { readText } from '../system/files.ts';
import { fullDisk } from '../system/full-disk.ts';
import { type Daemon, findDaemons, isRunning } from '../system/processes.ts';
import { pause, scoped } from '../system/waiting.ts';
import { type ClusterDirectory, type ClusterRecord, isLocal } from './directory.ts';
import { PLATFORM_DAEMON } from './launch.ts';
import { masterMachine } from './manifests.ts';

/** A process that has ended this often in a row, each time soon after its start, is not going to stay up. */
export const HOPELESS = 5;
/** Long enough for a command that runs beside this one to have started the platform. */
const START_ALLOWANCE = 3 * SECOND;

async function processTrouble(dir: ClusterDirectory, record: ClusterRecord): Promise<SlipwayError | undefined> {
  const master = masterMachine(record, 0).metadata.name;
  const failures = await (record.plan.nodes === 'real'
    ? hostFailures(join(dir.disks, master))
    : readFailures(dir.logs));
  const failure = failures.find(({ count }) => count >= HOPELESS);
  // The disk of a real host that has yet to boot holds the failures of its last life.
  if (failure && (record.plan.nodes !== 'real' || runningHosts(dir.owner(record)).has(master))) {
    return new SlipwayError('ControlPlaneFailed', `${failure.name} does not stay up: it ${failure.message}`, {
      exit: Exit.bootstrap,
      remedy: `Its log is ${failure.logFile}`,
    });
  }
  const first = await dir.platform.status.get(master);
  if (first?.state !== 'error' || !first.instance.controlPlane) return undefined;
  return new SlipwayError('BootFailed', `${first.instance.name} did not boot: ${first.message}`, {
    exit: Exit.infrastructure,
  });
}

export async function refuseStopped(dir: ClusterDirectory, record: ClusterRecord): Promise<void> {
  if (!isLocal(record) || findDaemons(dir.owner(record)).has(PLATFORM_DAEMON)) return;
  const logFile = join(dir.logs, `${PLATFORM_DAEMON}.log`);
  const crash = /^error: (.*)/.exec((await readText(logFile))?.trim().split('\n').at(-1) ?? '')?.[1];
  throw new SlipwayError('ClusterStopped', `the cluster in ${dir.path} is not running${crash ? `: ${crash}` : ''}`, {
    exit: Exit.infrastructure,
    remedy: `Run: ${dir.command('start')}. The platform's log is ${logFile}`,
  });
}

/**
 * Runs `work`, and ends it at once with the cause if the cluster's own processes cannot run.
 * The API server cannot report that, so it is read from the directory.
 */
export function watchingPlatform<T>(
  dir: ClusterDirectory,
  record: ClusterRecord,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (!isLocal(record)) return work(outer);
  return scoped(outer, undefined, async (signal) => {
    const working = work(signal);
    const watch = async (): Promise<T> => {
      const started = Date.now();
      let daemon: Daemon | undefined;
      for (await pause(SECOND, signal); !signal.aborted; await pause(SECOND / 4, signal)) {
        if (!daemon || !isRunning(daemon)) daemon = findDaemons(dir.owner(record)).get(PLATFORM_DAEMON);
        if (!daemon && Date.now() - started > START_ALLOWANCE) await refuseStopped(dir, record);
        const trouble = (await fullDisk(dir.path)) ?? (daemon && (await processTrouble(dir, record)));
        if (trouble) throw trouble;
      }
      return working;
    };
    return Promise.race([working, watch()]);
  });
}
