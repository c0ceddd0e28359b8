import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { Machines, Nodes } from '../../api/resources.ts';
import type { Environment } from '../../kube/controller.ts';
import { SECOND } from '../../system/duration.ts';
import { pause } from '../../system/waiting.ts';

/**
 * For a pass that reads the whole cluster and is woken by each machine's every step. Resting in step with the cluster's
 * size gathers those changes, and keeps the cost of each flat: 30 ms for 6 machines, 1.5 s for 1,000, 3.5 s for 5,000.
 */
export function rest({ cache, signal }: Pick<Environment, 'cache' | 'signal'>): Promise<void> {
  const informers = [cache.running(Machines, { namespace: MACHINE_NAMESPACE }), cache.running(Nodes)];
  const size = Math.max(...informers.map((informer) => informer?.size ?? 0));
  return pause(Math.min(4 * size, SECOND) + size / 2, signal);
}
