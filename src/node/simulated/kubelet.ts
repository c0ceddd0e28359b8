import pRetry from 'p-retry';
import { Cache } from '../../kube/cache.ts';
import { Client } from '../../kube/client.ts';
import { bearer, type Connection } from '../../kube/connection.ts';
import { runController } from '../../kube/controller.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import type { JoinConfig } from '../join-config.ts';
import { updateFollower } from '../update/follower.ts';
import type { HostReleases } from '../update/host-releases.ts';
import { obtainCertificate } from './certificates.ts';
import { multiplexed } from './multiplexed.ts';
import { nodeLease } from './node-lease.ts';
import { nodeStatus } from './node-status.ts';
import { podRunner, type Workload } from './pods.ts';
import { simulatedUpdates } from './updatable.ts';

export interface SimulatedHost {
  readonly config: JoinConfig;
  /** A folder that lasts across boots. */
  readonly disk: string;
  /** Whether the machine itself went down, and not just the whole simulation with it. */
  readonly rebooted: boolean;
  readonly workload: Workload;
  /** Those of the one control plane. */
  readonly releases: HostReleases;
  /** Open sockets to its API server, with no identity of their own, over which every host shows its token. */
  readonly anonymous: Connection;
  readonly log: Log;
}

/**
 * Starts a kubelet that runs no containers, until the signal aborts. Towards the API server it is a real one:
 * it joins with its token, and from then on uses only its own certificate, under the Node authorizer.
 * It resolves once the cluster has heard from the node and has given it both certificates.
 */
export async function startSimulatedKubelet(
  { config, disk, rebooted, workload, releases, anonymous, log }: SimulatedHost,
  signal: AbortSignal,
): Promise<void> {
  const { server, ca } = config;
  const obtain = (purpose: 'client' | 'serving', client: Client): ReturnType<typeof obtainCertificate> =>
    pRetry(() => obtainCertificate(purpose, { client, config, disk, signal }), {
      retries: Infinity,
      minTimeout: 25,
      factor: 1.5,
      maxTimeout: 2 * SECOND,
      signal,
      onFailedAttempt: ({ error }) => log.debug(`${config.nodeName}: ${purpose} certificate: ${messageOf(error)}`),
    });

  const credentials = await obtain('client', new Client({ ...anonymous, headers: bearer(() => config.token) }));
  const client = new Client(multiplexed({ server, ca, ...credentials }), { signal });
  const environment = { client, cache: new Cache(client, signal), log, signal };
  const updates = await simulatedUpdates(config, disk, releases, signal);
  const controllers = [
    nodeStatus(config, rebooted, updates),
    podRunner(config, workload),
    updateFollower(config.nodeName, updates),
  ];
  for (const controller of controllers) runController(controller, environment);
  await new Promise<void>((resolve) => runController(nodeLease(config, resolve), environment));
  await obtain('serving', client);
}
