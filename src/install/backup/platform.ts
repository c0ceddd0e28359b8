import type { Client } from '../../kube/client.ts';
import type { ClusterRecord } from '../directory.ts';
import type { Platform } from '../platform.ts';

/** What a platform supplies for a restore, in the order in which it is called. It has checked all that it can before. */
export interface RestorePlatform {
  /** The cluster as it will be. */
  readonly record: ClusterRecord;
  /** Ends every old master and wipes its data, so that the old etcd cannot come back. Workers keep running. */
  retireMasters(): Promise<void>;
  /** Gives a platform whose launch starts a fresh first master, with what `stage` writes in its data folder. */
  withFirstMaster(stage: (dataDir: string) => Promise<void>): Promise<Platform>;
  /** Tells surviving hosts where the new masters are. */
  redirectSurvivors(): Promise<void>;
  /** Brings the restored Machines into line with the instances that exist now. No operator runs until it returns. */
  compareMachines(client: Client): Promise<void>;
}
