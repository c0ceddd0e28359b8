import { MINUTE, SECOND } from '../../system/duration.ts';
import { type Daemon, findDaemons, isRunning, stopDaemon } from '../../system/processes.ts';
import { pause, scoped } from '../../system/waiting.ts';
import { readFailures, type SupervisorOptions } from '../supervisor.ts';

const STOP_GRACE = 30 * SECOND;
export const START_DEADLINE = 5 * MINUTE;
/** A program that cannot run mostly ends within this long. */
const PROBATION = SECOND;
/** Ends in a row, the stop that was asked for included. */
const HOPELESS = 4;

/** Throws a process's own last words once it keeps ending, and returns when the signal aborts. */
async function watchCrashes(
  names: readonly string[],
  before: ReadonlyMap<string, number>,
  logDir: string,
  signal: AbortSignal,
): Promise<void> {
  for (; !signal.aborted; await pause(200, signal)) {
    const crashing = (await readFailures(logDir)).find(
      ({ name, count }) => names.includes(name) && count >= (before.get(name) ?? 0) + HOPELESS,
    );
    if (crashing) throw new Error(`${crashing.name} ${crashing.message}`);
  }
}

async function untilSteady(names: readonly string[], owner: string, signal: AbortSignal): Promise<void> {
  for (; !signal.aborted; await pause(100, signal)) {
    const running = findDaemons(owner);
    const daemons = names.flatMap((name): Daemon | [] => running.get(name) ?? []);
    if (daemons.length < names.length) continue;
    await pause(PROBATION, signal);
    if (daemons.every(isRunning)) return;
  }
  throw new Error(`${names.join(', ')} did not start`);
}

/** Ends supervised processes, so that their supervisor starts them anew, and waits until `works` has seen them work. */
export async function restart(
  names: readonly string[],
  works: (signal: AbortSignal) => Promise<void>,
  { owner, logDir }: SupervisorOptions,
  parent: AbortSignal,
): Promise<void> {
  if (names.length === 0) return;
  const before = new Map((await readFailures(logDir)).map(({ name, count }) => [name, count]));
  const running = [...findDaemons(owner)].filter(([name]) => names.includes(name));
  await Promise.all(running.map(([, daemon]) => stopDaemon(daemon, STOP_GRACE)));
  await scoped(parent, undefined, (watching) =>
    Promise.race([
      watchCrashes(names, before, logDir, watching).then(() => watching.throwIfAborted()),
      scoped(watching, START_DEADLINE, (signal) => Promise.all([works(signal), untilSteady(names, owner, signal)])),
    ]),
  );
}
