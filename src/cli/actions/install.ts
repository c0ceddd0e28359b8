import { renderText } from '../../console/report/text.ts';
import { failureReport } from '../../health/failure-report.ts';
import type { BringUpOptions } from '../../install/bring-up.ts';
import { type CreateOptions, createCluster, createInstallConfig, createManifests } from '../../install/create.ts';
import { injectFault, releaseHost } from '../../install/fault.ts';
import type { JoinBundleOptions } from '../../install/hosts/join-bundle.ts';
import { InstallLog } from '../../install/install-log.ts';
import * as lifecycle from '../../install/lifecycle.ts';
import { type Conclusion, Refused, type Run } from '../../install/run.ts';
import { type WaitOptions, waitFor } from '../../install/wait-for.ts';
import { headline } from '../../install/wait-install.ts';
import type { PowerRequest } from '../../providers/local/store.ts';
import { describeProblem, Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { confirm } from '../confirm.ts';
import { interruption } from '../interrupt.ts';
import { printJson } from '../output.ts';
import { connectTo, type TargetOptions } from '../target.ts';

export interface Shared {
  readonly output: 'text' | 'json';
  readonly logLevel: 'debug' | 'info' | 'warn' | 'error';
}
type OnDirectory = Shared & { readonly dir: string };

function conclude({ report, exit }: Conclusion, { output }: Shared, log: InstallLog): void {
  for (const { message, remedy } of report.causes) log.toFile('error', `${message}. ${remedy}`);
  if (exit !== Exit.success) log.write('fatal', headline(report));
  if (output === 'json') printJson(report);
  else process.stdout.write(renderText(report));
  process.exitCode = exit;
}

function fail(error: unknown, { output }: Shared, log: InstallLog): void {
  const known = error instanceof SlipwayError ? error : undefined;
  log.write('fatal', messageOf(error));
  if (known?.remedy) log.write('fatal', known.remedy);
  if (output === 'json') printJson(failureReport(error));
  process.exitCode = known?.exit ?? Exit.error;
}

/** Runs a command that gives either a verdict on the cluster, or a sentence that says what it did. */
export async function run(options: Shared, work: (run: Run) => Promise<Conclusion | string>): Promise<void> {
  const log = new InstallLog(options.logLevel === 'warn' ? 'warning' : options.logLevel);
  const signal = interruption();
  try {
    const result = await work({ log, signal });
    if (typeof result !== 'string') {
      if (result.exit !== Exit.success) signal.throwIfAborted();
      conclude(result, options, log);
    } else {
      log.info(result);
      if (options.output === 'json') printJson({ summary: result });
    }
  } catch (error) {
    if (error instanceof Refused) return conclude(error.conclusion, options, log);
    const remedy = 'What has started keeps running. Run the same command again to go on.';
    fail(
      signal.aborted ? new SlipwayError('Interrupted', 'interrupted', { exit: Exit.interrupted, remedy }) : error,
      options,
      log,
    );
  }
}

export function installConfig(options: Shared & CreateOptions): Promise<void> {
  return run(options, async ({ log }) => {
    const { file, remarks } = await createInstallConfig(options);
    for (const remark of remarks) log.info(describeProblem(remark));
    if (options.release) log.warn('--release is not part of an install-config: give it to `create cluster`');
    return `The install-config is ready: ${file}`;
  });
}

export function manifests(options: Shared & CreateOptions): Promise<void> {
  return run(options, async (context) => {
    const { path } = await createManifests(options, context);
    return `Manifests created in: ${path}/manifests and ${path}/openshift`;
  });
}

export function cluster(options: Shared & CreateOptions): Promise<void> {
  return run(options, (context) => createCluster(options, context));
}

export function waitForBootstrap(options: Shared & TargetOptions & WaitOptions): Promise<void> {
  return run(options, async (context) => waitFor('bootstrap-complete', await connectTo(options), options, context));
}

export function waitForInstall(options: Shared & TargetOptions & WaitOptions): Promise<void> {
  return run(options, async (context) => waitFor('install-complete', await connectTo(options), options, context));
}

export function start(options: OnDirectory & BringUpOptions): Promise<void> {
  return run(options, (context) => lifecycle.start(options.dir, options, context));
}

export function stop(options: OnDirectory): Promise<void> {
  return run(options, (context) => lifecycle.stop(options.dir, context));
}

export function destroy(options: OnDirectory & { yes?: boolean }): Promise<void> {
  return run(options, (context) =>
    lifecycle.destroy(options.dir, (consequence) => confirm(consequence, options, context.signal), context),
  );
}

export function joinBundle(name: string, options: Shared & JoinBundleOptions): Promise<void> {
  return run(options, async (context) =>
    (await import('../../install/hosts/join-bundle.ts')).createJoinBundle(name, options, context),
  );
}

export function fault(
  action: PowerRequest['action'] | 'release',
  machine: string,
  options: OnDirectory,
): Promise<void> {
  return run(options, ({ signal }) =>
    action === 'release' ? releaseHost(options.dir, machine) : injectFault(options.dir, action, machine, signal),
  );
}

export function backup(options: OnDirectory & { dest?: string }): Promise<void> {
  return run(options, async (context) =>
    (await import('../../install/backup/take.ts')).takeBackup(options.dir, options.dest, context),
  );
}

export function restore(
  file: string | undefined,
  options: OnDirectory & BringUpOptions & { inventory?: string; yes?: boolean },
): Promise<void> {
  return run(options, async (context) => {
    const ask = (consequence: string): Promise<void> => confirm(consequence, options, context.signal);
    return (await import('../../install/backup/restore.ts')).restore(file, { ...options, confirm: ask }, context);
  });
}
