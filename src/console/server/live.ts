import { reasonOf } from '../../evidence/live/list-kinds.ts';
import { snapshotOf } from '../../evidence/objects/snapshot-of.ts';
import { DIAGNOSED_KINDS } from '../../evidence/wanted.ts';
import { failureReport } from '../../health/failure-report.ts';
import { examine } from '../../health/judge.ts';
import { excerpt } from '../../health/wording.ts';
import { ClusterWatch } from '../../install/cluster-watch.ts';
import { isStatus } from '../../kube/api-error.ts';
import { Cache } from '../../kube/cache.ts';
import { Client } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import { record } from '../../monitor/recorder.ts';
import { formatDuration, MINUTE, SECOND } from '../../system/duration.ts';
import { Bell, pause, scoped } from '../../system/waiting.ts';
import { recordedChart } from '../picture/chart.ts';
import { pictureOf } from '../picture/draw.ts';
import type { Chart, Picture, Scene } from '../picture/picture.ts';
import { Feed } from './feed.ts';

export type Watching = 'always' | 'while-viewed';

/** Long enough that a reload, or a look at another tab, does not lose the timeline. */
const LINGER = 2 * MINUTE;
/** Time alone turns slow into stuck, so the cluster is judged this often even if nothing changes. */
const REJUDGE = 2 * SECOND;
const PULSE = 5 * SECOND;

/** A server that hangs, or a link that is cut, leaves watches open and silent. Only asking finds that out. */
async function takePulse(client: Client, report: (trouble?: string) => void, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const trouble = await scoped(signal, PULSE, (scope) =>
      client.text('/livez', { signal: scope }).then(
        () => undefined,
        (error: unknown) => {
          if (scope.aborted) return `it did not answer within ${formatDuration(PULSE)}`;
          return isStatus(error, 403, 404) ? undefined : reasonOf(error);
        },
      ),
    );
    report(trouble);
    await pause(trouble ? SECOND : PULSE, signal);
  }
}

/** Gives a function for the chart so far. */
function startRecording(cache: Cache): () => Chart {
  const from = Date.now();
  let chart: Chart | undefined;
  const timeline = record(cache, () => (chart = undefined));
  return () => (chart ??= recordedChart(timeline.intervals, from));
}

/** Shows the cluster anew whenever it changes. While it cannot be read, the verdict says so, over the last picture. */
async function follow(connection: Connection, show: (scene: Scene) => void, signal: AbortSignal): Promise<void> {
  const { server } = connection;
  const client = new Client(connection, { signal });
  const bell = new Bell();
  const cache = new Cache(client, signal);
  const watch = new ClusterWatch(server, cache, DIAGNOSED_KINDS, bell.ring);
  const chart = startRecording(cache);
  let silence: string | undefined;
  let last: { picture: Picture; at: number } | undefined;
  void takePulse(client, (trouble) => (silence = trouble), signal);

  function look(): { picture: Picture; stale: boolean } {
    const snapshot =
      silence === undefined ? watch.snapshot() : { ...snapshotOf([]), unreachable: { server, reason: silence } };
    try {
      return { picture: pictureOf(examine(snapshot, { now: Date.now() })), stale: snapshot.unreachable !== undefined };
    } catch (error) {
      // This may be the process that runs every simulated node, which a fault in a rule must not end.
      return { picture: { ...pictureOf(examine(snapshotOf([]))), report: failureReport(error) }, stale: true };
    }
  }

  function draw(): Scene {
    const { picture, stale } = look();
    if (!stale) last = { picture, at: Date.now() };
    const source = { kind: 'live', name: excerpt(server), stale: stale ? { since: last?.at } : undefined } as const;
    return { ...(last?.picture ?? picture), report: picture.report, source, timeline: chart() };
  }

  while (!signal.aborted) {
    const started = performance.now();
    if (!watch.starting || silence !== undefined) show(draw());
    // Judging may take a fifth of the time at most, however large and busy the cluster.
    await pause(Math.max(25, (performance.now() - started) * 4), signal);
    await bell.wait(REJUDGE, signal);
  }
}

export function liveFeed(connection: Connection, watching: Watching, signal: AbortSignal): Feed {
  let end: (() => void) | undefined;
  let lingering: NodeJS.Timeout | undefined;

  function start(): void {
    void scoped(signal, undefined, (scope, endScope) => {
      end = endScope;
      return follow(connection, (scene) => feed.show(scene), scope);
    });
  }

  function stop(): void {
    end?.();
    end = undefined;
    feed.show(undefined);
  }

  const feed = new Feed((viewers) => {
    clearTimeout(lingering);
    if (viewers > 0 && !end) start();
    if (viewers === 0 && watching === 'while-viewed') lingering = setTimeout(stop, LINGER).unref();
  });
  if (watching === 'always') start();
  return feed;
}
