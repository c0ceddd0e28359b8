import { Infrastructures } from '../api/resources.ts';
import { Client } from '../kube/client.ts';
import type { Connection } from '../kube/connection.ts';
import { MINUTE, SECOND } from '../system/duration.ts';
import { Exit } from '../system/errors.ts';
import { scoped } from '../system/waiting.ts';
import { bootstrapStage, waitForApi, waitForBootstrapMark } from './bootstrap.ts';
import { ClusterDirectory, isLocal } from './directory.ts';
import { LOCAL_TIMEOUT } from './local-platform.ts';
import { watchingPlatform } from './platform-watch.ts';
import { announceWait, type Conclusion, type Run } from './run.ts';
import { waitForInstall } from './wait-install.ts';

export interface WaitOptions {
  readonly dir?: string;
  readonly timeout?: number;
  readonly workers?: number;
  readonly consoleProbe: boolean;
}

/** A server that does not say its platform gets the usual time. */
async function defaultTimeout(connection: Connection): Promise<number> {
  const client = new Client(connection, { timeoutMs: 2 * SECOND });
  const infrastructure = await client.get(Infrastructures, { name: 'cluster' }).catch(() => undefined);
  client.close();
  if (infrastructure?.spec.platformSpec?.external?.platformName === 'local') return LOCAL_TIMEOUT;
  return (infrastructure?.status?.platform === 'BareMetal' ? 60 : 40) * MINUTE;
}

/** Waits, read-only, for a stage of any cluster's install, Slipway's or OpenShift's. */
export async function waitFor(
  stage: 'bootstrap-complete' | 'install-complete',
  connection: Connection,
  options: WaitOptions,
  { log, signal }: Run,
): Promise<Conclusion> {
  const { workers, consoleProbe } = options;
  const dir = options.dir === undefined ? undefined : new ClusterDirectory(options.dir);
  const record = await dir?.read();
  if (dir && record) log.open(dir.installLog);
  const timeout = options.timeout ?? (record && isLocal(record) ? LOCAL_TIMEOUT : await defaultTimeout(connection));
  announceWait(
    log,
    timeout,
    `${stage === 'install-complete' ? 'the install' : 'bootstrapping'} at ${connection.server} to complete`,
  );

  const wait = async (deadline: AbortSignal): Promise<Conclusion> => {
    const client = new Client(connection, { signal: deadline });
    // Before its manifests are in, one of our own clusters cannot even say how many workers it is to have.
    if (stage === 'bootstrap-complete' || (record && Object.keys(record.applied).length === 0)) {
      await bootstrapStage(log, async () => {
        await waitForApi(client, log, deadline);
        await waitForBootstrapMark(client, deadline);
      });
    }
    if (stage === 'install-complete') return waitForInstall({ client, workers, consoleProbe, log }, deadline);
    const unchecked = ['Operators, workers and the console: wait for install-complete'];
    return {
      exit: Exit.success,
      report: { verdict: 'healthy', summary: 'Bootstrapping is complete', causes: [], notes: [], unchecked },
    };
  };
  const timed = (outer: AbortSignal): Promise<Conclusion> => scoped(outer, timeout, wait);
  const conclusion = await (dir && record ? watchingPlatform(dir, record, signal, timed) : timed(signal));
  if (conclusion.exit === Exit.success && stage === 'install-complete') log.info('Install complete!');
  return conclusion;
}
