// Watches a cluster for as long as some work takes, and makes sure of what it saw at both ends.
import type { ClusterOperator } from '../api/config.ts';
import { ClusterOperators } from '../api/resources.ts';
import { NEVER_COMPLETED } from '../evidence/ci/interval.ts';
import { isStatus } from '../kube/api-error.ts';
import { Cache } from '../kube/cache.ts';
import { Client } from '../kube/client.ts';
import type { Connection } from '../kube/connection.ts';
import type { Informer } from '../kube/informer.ts';
import { SECOND } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import { pause, scoped } from '../system/waiting.ts';
import { probeApi } from './api-probe.ts';
import type { Interval } from './interval.ts';
import { record } from './recorder.ts';
import { MAX_INTERVALS } from './timeline.ts';

export interface Observation {
  readonly from: number;
  readonly to: number;
  /** Those that were still open at the end have no `to`. */
  readonly intervals: readonly Interval[];
  /** Every operator that was seen, with the types of the conditions that it reported. */
  readonly operators: ReadonlyMap<string, ReadonlySet<string>>;
  /** Why the record of the operators is not whole, if it is not. */
  readonly incomplete?: string;
}

const CATCH_UP = 10 * SECOND;

/** Waits until the watch has delivered all that a fresh list shows. Gives the reason if it has not in time. */
function catchUp(client: Client, watch: Informer<ClusterOperator>, parent: AbortSignal): Promise<string | undefined> {
  const hasSeen = ({ metadata }: ClusterOperator): boolean =>
    Number(watch.get(metadata.name)?.metadata.resourceVersion) >= Number(metadata.resourceVersion);
  return scoped(parent, CATCH_UP, async (signal) => {
    let why = `no answer from ${client.server}`;
    while (!signal.aborted) {
      try {
        const { items } = await client.list(ClusterOperators, {}, signal);
        why = 'the watch has fallen behind';
        for (let tries = 0; tries < 50 && !signal.aborted; tries++) {
          if (watch.synced && watch.error === undefined && items.every(hasSeen)) return undefined;
          await pause(20, signal);
        }
      } catch (error) {
        // The cluster has no such kind, which the tests report.
        if (isStatus(error, 404) && !watch.synced) return undefined;
        if (!signal.aborted) why = messageOf(error);
        if (isStatus(error, 401, 403) && !watch.synced) break;
        await pause(250, signal);
      }
    }
    return why;
  });
}

function trackConditions(watch: Informer<ClusterOperator>): Observation['operators'] {
  const operators = new Map<string, Set<string>>();
  watch.subscribe((operator) => {
    if (!operator) return;
    const types = operators.get(operator.metadata.name) ?? new Set();
    for (const { type } of operator.status?.conditions ?? []) types.add(type);
    operators.set(operator.metadata.name, types);
  });
  return operators;
}

/** `work` starts once the operators are being watched, and never if they cannot be. It only reads the cluster. */
export function observe(
  connection: Connection,
  onChange: (interval: Interval) => void,
  work: () => Promise<void>,
): Promise<Observation> {
  return scoped(new AbortController().signal, undefined, async (signal) => {
    const from = Date.now();
    const client = new Client(connection, { signal });
    const cache = new Cache(client, signal);
    const timeline = record(cache, onChange);
    const watch = cache.informer(ClusterOperators);
    const operators = trackConditions(watch);
    const ended = (incomplete?: string): Observation => {
      const overflow = timeline.forgotten > 0 ? `there were more than ${MAX_INTERVALS} intervals` : undefined;
      return { from, to: Date.now(), intervals: timeline.intervals, operators, incomplete: incomplete ?? overflow };
    };

    const atStart = await catchUp(client, watch, signal);
    if (atStart !== undefined) return ended(`the operators could not be watched at all: ${atStart}`);
    void probeApi(client, timeline, signal);
    await work();
    const atEnd = await catchUp(client, watch, signal);
    return ended(atEnd && `the operators could not be watched to the end: ${atEnd}`);
  });
}

/** The intervals as upstream has them, where the end of the run closes whatever is open. */
export function closedIntervals({ intervals, to }: Pick<Observation, 'intervals' | 'to'>): Interval[] {
  return intervals.map((interval) => {
    if (interval.to !== undefined) return interval;
    const { source, message, from } = interval;
    const humanMessage = source === 'NodeState' ? NEVER_COMPLETED : message.humanMessage;
    return { ...interval, message: { ...message, humanMessage }, to: Math.max(to, from + 1) };
  });
}
