// What `diagnose` takes from a cluster or a collection. Both go by this, so that they give the same answer.
import { MACHINE_NAMESPACE } from '../api/names.ts';
import { Events, Leases, Pods } from '../api/resources.ts';
import { EVIDENCE_KINDS, type EvidenceKind } from './kinds.ts';
import type { EvidenceSink } from './sink.ts';

export const DIAGNOSED_KINDS: readonly EvidenceKind[] = [
  ...EVIDENCE_KINDS.filter(({ afterRestart }) => !afterRestart),
  // The Machine API tells of a drain that is stuck in an Event of type Normal.
  { resource: Events, namespace: MACHINE_NAMESPACE, fieldSelector: 'type!=Warning', install: false },
];

/** Tells the sink that a list was read to its end, unless only a selection is taken from such a list. */
export function sayListed(sink: EvidenceSink, { resource, namespace, fieldSelector }: EvidenceKind): void {
  // The rules ask after one Lease only, and that is the one selected.
  if (resource === Leases) sink.listed(resource.kind);
  else if (resource !== Pods && !fieldSelector && resource.namespaced === (namespace !== undefined)) {
    sink.listed(resource.kind, namespace);
  }
}
