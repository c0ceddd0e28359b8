import { ClusterOperators } from '../../src/api/resources.ts';
import { Cache } from '../../src/kube/cache.ts';
import { conditionOf } from './machines.ts';

/** A map that gains the last Available=False of each operator, from now until the signal. */
export function watchAlarms(client, signal) {
  const alarms = new Map();
  new Cache(client, signal).informer(ClusterOperators).subscribe((operator) => {
    const available = conditionOf(operator, 'Available');
    if (available.status !== 'True') alarms.set(operator.metadata.name, available);
  });
  return alarms;
}
