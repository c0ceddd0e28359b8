import type { KubeObject } from '../api/meta.ts';
import { MACHINE_NAMESPACE } from '../api/names.ts';
import { ClusterOperators, ClusterVersions, Machines, Nodes } from '../api/resources.ts';
import { isStatus } from '../kube/api-error.ts';
import type { Cache } from '../kube/cache.ts';
import type { Informer } from '../kube/informer.ts';
import { messageOf } from '../system/errors.ts';
import type { Interval } from './interval.ts';
import { recordMachine, recordNode } from './node-changes.ts';
import { possibleMisses, recordOperator, recordVersion } from './operator-changes.ts';
import { type Happening, messageFor, Timeline } from './timeline.ts';

export const NOT_WATCHED = 'NotWatched';

function blindSpell({
  resource,
  error,
  synced,
}: Pick<Informer<KubeObject>, 'resource' | 'error' | 'synced'>): Happening | undefined {
  // A cluster that has never served a kind has none of it to miss.
  if (error === undefined || (!synced && isStatus(error, 404))) return undefined;
  return {
    level: 'Warning',
    source: 'MonitorWatch',
    locator: { type: 'Kind', keys: { watch: resource.plural } },
    message: messageFor(NOT_WATCHED, messageOf(error)),
  };
}

/**
 * Turns what a cache sees of operators, upgrades, nodes and machines into intervals, for as long as the cache runs.
 * The times in which a kind could not be watched are intervals too. `onChange` hears of each that opens or ends.
 */
export function record(cache: Cache, onChange: (interval: Interval) => void): Timeline {
  const timeline = new Timeline(onChange);
  const operators = cache.informer(ClusterOperators);
  const versions = cache.informer(ClusterVersions);
  const nodes = cache.informer(Nodes);
  const machines = cache.informer(Machines, { namespace: MACHINE_NAMESPACE });
  const misses: Happening[] = [];
  let machinesKnown = false;

  operators.subscribe((after, before) => {
    recordOperator(timeline, after, before);
    // An unbroken watch misses nothing, and operators do move transition times idly. So these count only if they
    // came from a new list, which the cache announces before the next tick.
    if (after && before && misses.push(...possibleMisses(after, before)) > 0) process.nextTick(() => misses.splice(0));
  });
  versions.subscribe((after) => recordVersion(timeline, after));
  nodes.subscribe((after, before) => recordNode(timeline, after, before));
  machines.subscribe((after, before) => recordMachine(timeline, !machinesKnown, after, before));

  const onState = (): void => {
    machinesKnown = machines.synced;
    for (const miss of misses.splice(0)) timeline.instant(miss);
    for (const informer of [operators, versions, nodes, machines])
      timeline.track(`watch ${informer.resource.plural}`, blindSpell(informer));
  };
  cache.onState(onState);
  onState();
  return timeline;
}
