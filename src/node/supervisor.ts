import { once } from 'node:events';
import { copyFile, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { SECOND } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import { readJson, readText, unlessMissing, writeJson } from '../system/files.ts';
import type { Log } from '../system/log.ts';
import { type DaemonSpec, findDaemons, isRunning, startDaemon } from '../system/processes.ts';
import { aborted, backoff, pause, scoped } from '../system/waiting.ts';

export interface Service extends DaemonSpec {
  /**
   * Runs before each start, to wait for what the process needs. If it throws, it is tried again.
   * It may give more arguments, for this start alone.
   */
  readonly before?: (signal: AbortSignal) => Promise<readonly string[] | void>;
  /** Asked at each start, since an update moves the program. */
  readonly current?: () => Pick<DaemonSpec, 'command' | 'args'>;
}

/** A process that keeps ending, in its own last words. */
export interface ServiceFailure {
  readonly name: string;
  /** Ends in a row, each soon after its start. */
  readonly count: number;
  readonly message: string;
  readonly logFile: string;
}

export interface SupervisorOptions {
  /** Tells this supervisor's processes from any other's. */
  readonly owner: string;
  /** Gets `<name>.log` for each process, and `failures.json`. */
  readonly logDir: string;
  readonly log: Log;
}

/** A process that has run for this long has recovered. */
const STABLE = 10 * SECOND;
const LOG_LIMIT = 20 * 2 ** 20;
const FAILURES = 'failures.json';

/** The processes that a supervisor cannot keep running. It answers when the API server does not. */
export async function readFailures(logDir: string): Promise<ServiceFailure[]> {
  return (await readJson<ServiceFailure[]>(join(logDir, FAILURES))) ?? [];
}

/** Keeps the services running until the signal aborts, adopting those that run already. It leaves them running. */
export async function supervise(
  services: readonly Service[],
  options: SupervisorOptions,
  signal: AbortSignal,
): Promise<void> {
  const { owner, logDir, log } = options;
  const failures = new Map<string, ServiceFailure>();
  const warn = (error: unknown): void => log.warn(messageOf(error));
  const publish = (): Promise<void> => writeJson(join(logDir, FAILURES), [...failures.values()]).catch(warn);
  const running = findDaemons(owner);

  async function keep(service: Service): Promise<void> {
    const { name } = service;
    const logFile = join(logDir, `${name}.log`);
    const adopted = running.get(name);
    while (adopted && isRunning(adopted) && !signal.aborted) {
      await rotate(logFile).catch(warn);
      await pause(SECOND, signal);
    }
    const stillUp = async (): Promise<void> => {
      if (failures.delete(name)) await publish();
      await rotate(logFile).catch(warn);
    };
    while (!signal.aborted) {
      const message = await runOnce(service, logFile, stillUp).catch(
        (error: unknown) => `could not start: ${messageOf(error)}`,
      );
      if (signal.aborted) return;
      const count = (failures.get(name)?.count ?? 0) + 1;
      failures.set(name, { name, count, message, logFile });
      log.error(`${name} ${message}`);
      await publish();
      await pause(backoff(count, 100, 10 * SECOND), signal);
    }
  }

  async function runOnce(service: Service, logFile: string, stillUp: () => Promise<void>): Promise<string> {
    const extra = (await service.before?.(signal)) ?? [];
    signal.throwIfAborted();
    const spec = { ...service, ...service.current?.() };
    const child = await startDaemon(owner, { ...spec, args: [...spec.args, ...extra] }, logFile);
    log.info(`started ${service.name} as process ${child.pid}`);
    const ticker = setInterval(() => void stillUp(), STABLE);
    await scoped(signal, undefined, (scope) => Promise.race([once(child, 'exit'), aborted(scope)]));
    clearInterval(ticker);
    const ending = child.signalCode ? `was killed by ${child.signalCode}` : `exited with status ${child.exitCode}`;
    return signal.aborted || child.signalCode ? ending : `${ending}: ${await lastWords(logFile)}`;
  }

  await publish();
  await Promise.all(services.map(keep));
}

/** The last line of a log that reads like an error, or else its last line. */
export async function lastWords(logFile: string): Promise<string> {
  const lines = ((await readText(logFile)) ?? '').slice(-20_000).trim().split('\n');
  const error = lines.findLast((line) =>
    /^([EF]\d{4} |error|panic)| [CE] \| |"level":"?(fatal|error|50)|level=(fatal|error)/i.test(line),
  );
  const line = error ?? lines.at(-1) ?? '';
  // Of a line of JSON, only these two fields are meant for people.
  const said = line.startsWith('{') ? line.match(/(?<="(msg|error)":")(\\.|[^"])*/g) : undefined;
  return (said?.join(': ') ?? line).slice(0, 600);
}

/** The process keeps its file open, so the content moves, not the file. */
async function rotate(logFile: string): Promise<void> {
  if (((await unlessMissing(stat(logFile)))?.size ?? 0) < LOG_LIMIT) return;
  await copyFile(logFile, `${logFile}.1`);
  await truncate(logFile);
}
