import { isTrue } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import { Label } from '../../api/names.ts';
import { SECOND } from '../../system/duration.ts';

const NOT_READY = 'node.kubernetes.io/not-ready';
const PATIENCE = 3 * SECOND;

/**
 * How much longer to leave a new Node to the controller manager, which gives it its subnet and lifts its first taint.
 * A write in between makes it repeat both, at five more requests a node. Only in our own clusters is it known to run.
 */
export function settlingTime({ metadata, spec, status }: Node, now: number): number {
  const isTainted = isTrue(status?.conditions, 'Ready') && spec?.taints?.some(({ key }) => key === NOT_READY);
  if (!metadata.labels?.[Label.nodeKind] || (spec?.podCIDRs && !isTainted)) return 0;
  const left = Date.parse(metadata.creationTimestamp ?? '') + PATIENCE - now;
  // A creation in the future is another host's clock.
  return left > 0 && left <= PATIENCE ? left : 0;
}
