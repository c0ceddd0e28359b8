import type { ClusterState } from '../../health/preflight/facts.ts';
import type { Client } from '../../kube/client.ts';
import { listKinds } from '../live/list-kinds.ts';
import { readThrough, takeLists } from '../live/read-cluster.ts';
import { PREFLIGHT_KINDS, StateBuilder } from './state-builder.ts';

/** Reads what `preflightUpdate` judges from a running cluster. What the client may not list goes under `unchecked`. */
export async function readClusterState(client: Client): Promise<ClusterState> {
  const builder = new StateBuilder();
  await readThrough(client, builder, PREFLIGHT_KINDS);
  return builder.state({ live: true });
}

/** The same for a gate, which a failed read must neither open nor shut: it throws unless it has read every kind. */
export async function readWholeClusterState(client: Client): Promise<ClusterState> {
  const builder = new StateBuilder();
  builder.capturedAt(Date.now());
  const { lists, unchecked, unreachable } = await listKinds(client, PREFLIGHT_KINDS);
  const gap = unreachable ?? unchecked[0];
  if (gap !== undefined) throw new Error(`preflight cannot read the cluster: ${gap}`);
  takeLists(builder, lists);
  return builder.state({ live: true });
}
