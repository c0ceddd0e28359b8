import type { Condition } from '../../api/conditions.ts';
import type { ClusterVersion } from '../../api/config.ts';
import { builtInGraph, fetchGraph, type Graph, type Risk, type Updates, updatesFrom } from '../../release/graph.ts';
import { REVISION, type Release } from '../../release/releases.ts';
import { MINUTE } from '../../system/duration.ts';
import { messageOf, SlipwayError } from '../../system/errors.ts';
import { pause } from '../../system/waiting.ts';

const REFRESH = 5 * MINUTE;
const RETRY = MINUTE / 2;

export interface Retrieval {
  readonly condition: Condition;
  readonly updates?: Updates;
}

function unretrieved(reason: string, message: string, status = 'False'): Retrieval {
  return { condition: { type: 'RetrievedUpdates', status, reason, message } };
}

function failed(error: unknown): Retrieval {
  return unretrieved(error instanceof SlipwayError ? error.code : 'RemoteFailed', messageOf(error));
}

function retrieved(graph: Graph, release: Release, channel: string): Retrieval {
  try {
    return { condition: { type: 'RetrievedUpdates', status: 'True' }, updates: updatesFrom(graph, release, channel) };
  } catch (error) {
    return failed(error);
  }
}

/** The cluster has no Prometheus, so a risk that depends on a query can be neither ruled in nor out. */
export function recommendation(risks: readonly Risk[]): Condition {
  const applies = risks.filter(({ matchingRules }) => matchingRules.some(({ type }) => type === 'Always'));
  const shown = applies.length > 0 ? applies : risks;
  const message = shown.map(({ message, url }) => `${message} ${url}`).join('\n\n');
  if (applies.length === 0) {
    return { type: 'Recommended', status: 'Unknown', reason: 'EvaluationFailed', message };
  }
  const reason = applies.length === 1 ? applies[0]?.name : 'MultipleReasons';
  return { type: 'Recommended', status: 'False', reason, message };
}

/** Knows where the cluster can go from here. A graph from a URL is fetched in the background. */
export class AvailableUpdates {
  readonly #signal: AbortSignal;
  readonly #onChange: () => void;
  #remote: { question: string; answer: Retrieval; life: AbortController } | undefined;

  constructor(signal: AbortSignal, onChange: () => void) {
    this.#signal = signal;
    this.#onChange = onChange;
    signal.addEventListener('abort', () => this.#remote?.life.abort(), { once: true });
  }

  get({ channel, upstream, clusterID }: ClusterVersion['spec'], release: Release): Retrieval {
    const question = JSON.stringify([channel, upstream, clusterID, release.version]);
    if (this.#remote?.question === question) return this.#remote.answer;
    this.#remote?.life.abort();
    this.#remote = undefined;
    if (!channel) return unretrieved('NoChannel', 'No update channel is set. Run: oc adm upgrade channel stable');
    if (!upstream) return retrieved(builtInGraph(channel, Math.max(REVISION, release.revision)), release, channel);

    const answer = unretrieved('Retrieving', 'The update graph is being fetched', 'Unknown');
    const remote = { question, answer, life: new AbortController() };
    const { signal } = remote.life;
    const follow = async (): Promise<void> => {
      while (!signal.aborted && !this.#signal.aborted) {
        remote.answer = await fetchGraph(upstream, { channel, id: clusterID, version: release.version }, signal).then(
          (graph) => retrieved(graph, release, channel),
          failed,
        );
        this.#onChange();
        await pause(remote.answer.updates ? REFRESH : RETRY, signal);
      }
    };
    this.#remote = remote;
    void follow();
    return answer;
  }
}
