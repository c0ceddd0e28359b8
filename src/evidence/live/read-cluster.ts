import { Client, pathOf } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import type { EvidenceKind } from '../kinds.ts';
import type { EvidenceSink } from '../sink.ts';
import { DIAGNOSED_KINDS, sayListed } from '../wanted.ts';
import { type Listed, listKinds, REQUEST_TIMEOUT } from './list-kinds.ts';

/** Reads what the rules need from a running cluster, and changes nothing. A server that is down is evidence too. */
export async function readCluster(connection: Connection, sink: EvidenceSink, kinds = DIAGNOSED_KINDS): Promise<void> {
  const client = new Client(connection, { timeoutMs: REQUEST_TIMEOUT });
  await readThrough(client, sink, kinds).finally(client.close);
}

/** The same, for a caller that has a client already. */
export async function readThrough(client: Client, sink: EvidenceSink, kinds: readonly EvidenceKind[]): Promise<void> {
  // The time is taken first, so that a slow read cannot make a lease look expired.
  sink.capturedAt(Date.now());
  const { lists, unchecked, unreachable } = await listKinds(client, kinds);
  if (unreachable !== undefined) sink.unreachable(client.server, unreachable);
  for (const what of unchecked) sink.unchecked(what);
  takeLists(sink, lists);
}

export function takeLists(sink: EvidenceSink, lists: readonly Listed<EvidenceKind>[]): void {
  for (const { kind, items } of lists) {
    for (const object of items) sink.object(object, pathOf(kind.resource, object.metadata));
    sayListed(sink, kind);
  }
}
