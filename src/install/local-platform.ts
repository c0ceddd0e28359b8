import type { Manifest } from '../api/meta.ts';
import { Secrets } from '../api/resources.ts';
import { MINUTE } from '../system/duration.ts';
import type { ClusterDirectory, ClusterRecord } from './directory.ts';
import { launch } from './launch.ts';
import type { Platform } from './platform.ts';
import { watchingPlatform } from './platform-watch.ts';

export const LOCAL_TIMEOUT = 5 * MINUTE;

/** `needsMaster` makes the first master again, for a restore. */
export function localPlatform(dir: ClusterDirectory, record: ClusterRecord, needsMaster = false): Platform {
  let joinSecrets: readonly Manifest[] = [];
  return {
    timeout: LOCAL_TIMEOUT,
    async launch(binDir) {
      const launched = await launch(dir, record, binDir, needsMaster);
      joinSecrets = launched.joinSecrets;
      return launched;
    },
    async admit(client) {
      for (const secret of joinSecrets) await client.apply(Secrets, secret);
    },
    watch: (signal, work) => watchingPlatform(dir, record, signal, work),
  };
}
