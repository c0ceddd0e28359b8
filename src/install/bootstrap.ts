import { BOOTSTRAP_STATUS } from '../api/names.ts';
import { ConfigMaps } from '../api/resources.ts';
import { awaitObject } from '../kube/await-object.ts';
import type { Client } from '../kube/client.ts';
import { SERVING, untilAnswering } from '../kube/ready.ts';
import { Exit, messageOf, SlipwayError } from '../system/errors.ts';
import type { InstallLog } from './install-log.ts';

const COMPLETE = 'complete';

/** Runs the part of an install in which only the control plane can be at fault. */
export function bootstrapStage(log: InstallLog, work: () => Promise<void>): Promise<void> {
  return log.stage('Bootstrap Complete', work).catch((cause: unknown) => {
    if (cause instanceof SlipwayError && cause.exit !== Exit.error) throw cause;
    throw new SlipwayError('BootstrapIncomplete', `bootstrapping did not complete: ${messageOf(cause)}`, {
      exit: Exit.bootstrap,
      remedy:
        "Check that this host can reach the API server, and read the control plane's logs (state/logs in a local cluster's directory).",
      cause,
    });
  });
}

export function waitForApi(client: Client, log: InstallLog, signal: AbortSignal): Promise<void> {
  return log.stage('API', async () => {
    await untilAnswering(client, signal, SERVING);
    log.info(`API ${(await client.request<{ gitVersion: string }>('GET', '/version')).gitVersion} up`);
  });
}

export async function markBootstrapComplete(client: Client): Promise<void> {
  await client.apply(ConfigMaps, { metadata: BOOTSTRAP_STATUS, data: { status: COMPLETE } });
}

export async function waitForBootstrapMark(client: Client, signal: AbortSignal): Promise<void> {
  await awaitObject(client, ConfigMaps, BOOTSTRAP_STATUS, ({ data }) => data?.status === COMPLETE, { signal });
}
