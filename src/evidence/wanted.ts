// What `diagnose` takes from a cluster or a collection. Both go by this, so that they give the same answer.
import { Pods } from '../api/resources.ts';
import { EVIDENCE_KINDS, type EvidenceKind } from './kinds.ts';

export const DIAGNOSED_KINDS = EVIDENCE_KINDS.filter(({ afterRestart }) => !afterRestart);

/** Whether every object of the kind is read, so that the absence of one means something. */
export function isReadInFull({ resource, namespace, fieldSelector }: EvidenceKind): boolean {
  return resource !== Pods && fieldSelector === undefined && resource.namespaced === (namespace !== undefined);
}
