import type { ClusterState } from '../../health/preflight/facts.ts';
import type { Client } from '../../kube/client.ts';
import { readThrough } from '../live/read-cluster.ts';
import { PREFLIGHT_KINDS, StateBuilder } from './state-builder.ts';

/** Reads what `preflightUpdate` judges from a running cluster. What the client may not list goes under `unchecked`. */
export async function readClusterState(client: Client): Promise<ClusterState> {
  const builder = new StateBuilder();
  await readThrough(client, builder, PREFLIGHT_KINDS);
  return builder.state({ live: true });
}
