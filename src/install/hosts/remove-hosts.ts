import pMap from 'p-map';
import { removeFromHost } from '../../providers/ssh/scripts.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import type { ClusterRecord } from '../directory.ts';
import type { Run } from '../run.ts';
import { PARALLEL } from './check-hosts.ts';

/** Takes the cluster off every host that it was put on, and then names those that it could not reach. */
export async function removeHosts({ hosts = [], clusterID }: ClusterRecord, { log, signal }: Run): Promise<void> {
  const failures: string[] = [];
  await pMap(
    hosts,
    async ({ nodeName, ssh }) => {
      try {
        await removeFromHost(ssh, clusterID, signal);
        log.info(`Removed the cluster from ${nodeName}`);
      } catch (error) {
        failures.push(`${nodeName} still holds the cluster: ${messageOf(error)}`);
      }
    },
    PARALLEL,
  );
  if (failures.length === 0) return;
  throw new SlipwayError('HostsLeft', failures.join('\n'), {
    exit: Exit.infrastructure,
    remedy: 'Run the command again when they are back. If they are gone for good, delete the directory.',
  });
}
