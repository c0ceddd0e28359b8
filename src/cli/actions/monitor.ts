import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { execa } from 'execa';
import { renderTests, renderTestsJunit } from '../../console/report/monitor.ts';
import { readExceptions } from '../../monitor/exceptions.ts';
import { type Interval, intervalLine, intervalsJson } from '../../monitor/interval.ts';
import { closedIntervals, observe } from '../../monitor/observe.ts';
import { judgeRun } from '../../monitor/verdict.ts';
import { timestamp } from '../../system/duration.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { aborted, scoped } from '../../system/waiting.ts';
import { interruption } from '../interrupt.ts';
import { printJson } from '../output.ts';
import { connectTo, type TargetOptions } from '../target.ts';

export interface MonitorOptions extends TargetOptions {
  readonly junit?: string;
  readonly intervals?: string;
  readonly exceptions?: string;
  readonly duration?: number;
  readonly maxGap: number;
  readonly output: 'text' | 'json';
}

interface CommandEnd {
  readonly exitCode?: number;
  /** Absent if it succeeded. */
  readonly failure?: string;
}

const ENDINGS = {
  passed: { exit: Exit.success, summary: 'Passed.' },
  failed: { exit: Exit.needsAction, summary: 'A test failed.' },
  unseen: { exit: Exit.infrastructure, summary: 'The cluster could not be watched throughout, so nothing passed.' },
  'command-failed': { exit: Exit.error, summary: 'The command failed' },
  interrupted: { exit: Exit.interrupted, summary: 'The command was interrupted' },
};

function checkUsage(command: readonly string[], options: MonitorOptions): void {
  const usage = (message: string): SlipwayError => new SlipwayError('Usage', message, { exit: Exit.usage });
  if (command.length > 0 && options.duration !== undefined) throw usage('give a command or --duration, not both');
  const { junit, intervals, exceptions, kubeconfig } = options;
  const files = [junit, intervals, exceptions, kubeconfig].flatMap((file) => (file === undefined ? [] : resolve(file)));
  if (new Set(files).size < files.length)
    throw usage('--junit, --intervals, --exceptions and --kubeconfig must name different files');
}

async function save(file: string | undefined, content: () => string): Promise<void> {
  if (file === undefined) return;
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content());
  } catch (cause) {
    throw new SlipwayError('CannotWrite', `cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** The command's arguments may hold secrets, so nothing here repeats them. */
async function runCommand(
  [file = '', ...args]: readonly string[],
  stdout: 1 | 2,
  stop: AbortSignal,
): Promise<CommandEnd> {
  const { failed, exitCode, signal, code } = await execa(file, args, {
    stdio: ['inherit', stdout, 'inherit'],
    cancelSignal: stop,
    forceKillAfterDelay: false,
    reject: false,
  });
  if (!failed) return { exitCode };
  if (exitCode !== undefined) return { exitCode, failure: `${file} exited with ${exitCode}` };
  return { failure: signal ? `${file} was ended by ${signal}` : `${file} could not be started (${code})` };
}

export async function monitor(command: readonly string[], options: MonitorOptions): Promise<void> {
  checkUsage(command, options);
  const exceptions = options.exceptions === undefined ? [] : await readExceptions(options.exceptions);
  const connection = await connectTo(options);
  // A path that cannot be written shows before the work, and a monitor that is killed leaves no earlier run's pass.
  for (const file of [options.junit, options.intervals]) await save(file, () => '');

  const json = options.output === 'json';
  const stop = interruption();
  const show = (interval: Interval): void => {
    if (!json && interval.to !== undefined) process.stdout.write(`${intervalLine(interval)}\n`);
  };
  let ran: CommandEnd | undefined;
  const seen = await observe(connection, show, async () => {
    process.stderr.write(`Watching ${new URL(connection.server).origin}\n`);
    if (command.length > 0) ran = await runCommand(command, json ? 2 : 1, stop);
    else await scoped(stop, options.duration, aborted);
  });
  closedIntervals({ ...seen, intervals: seen.intervals.filter(({ to }) => to === undefined) }).forEach(show);

  const { result: ofTests, tests } = judgeRun(seen, { exceptions, maxGap: options.maxGap });
  await save(options.junit, () => renderTestsJunit(tests, seen.to - seen.from));
  await save(options.intervals, () => intervalsJson(closedIntervals(seen)));

  const result = ran?.failure ? (stop.aborted ? 'interrupted' : 'command-failed') : ofTests;
  const ending = ran?.failure ? `: ${ran.failure}.` : command.length > 0 && !ran ? ' The command was not run.' : '';
  const summary = ENDINGS[result].summary + ending;
  if (json) printJson({ result, summary, from: timestamp(seen.from), to: timestamp(seen.to), command: ran, tests });
  else process.stdout.write(`${renderTests(tests)}${summary}\n`);
  process.exitCode = ENDINGS[result].exit;
}
