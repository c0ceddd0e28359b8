import type { Node, Taint } from '../../api/core.ts';
import type { Machine } from '../../api/machine.ts';
import { keyOf } from '../../api/meta.ts';
import { Annotation, Label } from '../../api/names.ts';
import { MASTER_TAINT, roleOf } from '../../api/roles.ts';
import { UNTRACKED } from '../../kube/client.ts';

const sameTaint = (a: Taint, b: Taint): boolean => a.key === b.key && a.effect === b.effect;

/**
 * The merge patch that gives a Node its Machine's labels, annotations and taints, or undefined if it has them.
 * Nothing is ever removed, except what `mastersSchedulable` decides: a master's taint and its worker role.
 */
export function nodePatch(node: Node, machine: Machine, mastersSchedulable: boolean): object | undefined {
  const isMaster = roleOf(machine) === 'master';
  const roles: Record<string, string | null> = isMaster
    ? { [Label.master]: '', [Label.controlPlane]: '', [Label.worker]: mastersSchedulable ? '' : null }
    : { [Label.worker]: '' };
  const labels = { ...roles, ...machine.spec?.metadata?.labels };
  const annotations = { ...machine.spec?.metadata?.annotations, [Annotation.machine]: keyOf(machine.metadata) };

  const present = node.spec?.taints ?? [];
  const wanted = [...(machine.spec?.taints ?? []), ...(isMaster && !mastersSchedulable ? [MASTER_TAINT] : [])];
  const kept = present.filter(
    (taint) => !(isMaster && sameTaint(taint, MASTER_TAINT)) || wanted.some((other) => sameTaint(other, taint)),
  );
  const added = wanted.filter(
    (taint, index) => ![...present, ...wanted.slice(0, index)].some((other) => sameTaint(other, taint)),
  );

  const differs = (values: Record<string, string | null>, actual: Record<string, string> = {}): boolean =>
    Object.entries(values).some(([key, value]) => (actual[key] ?? null) !== value);
  if (kept.length < present.length || added.length > 0) {
    // A merge patch replaces the whole list, so it must not overwrite a taint that we have not seen.
    return {
      metadata: { labels, annotations, resourceVersion: node.metadata.resourceVersion },
      spec: { taints: [...kept, ...added] },
    };
  }
  if (!differs(labels, node.metadata.labels) && !differs(annotations, node.metadata.annotations)) return undefined;
  // Nobody has applied anything to a simulated Node that has just joined, and its later writes cost less untracked.
  const isFresh = node.metadata.labels?.[Label.nodeKind] === 'simulated' && !machine.status?.nodeRef;
  return { metadata: { labels, annotations, ...(isFresh ? UNTRACKED : {}) } };
}
