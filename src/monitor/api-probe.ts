import { ApiError } from '../kube/api-error.ts';
import type { Client } from '../kube/client.ts';
import { SECOND } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import { pause, scoped } from '../system/waiting.ts';
import { type Happening, messageFor, type Timeline } from './timeline.ts';

export const API_GAP = 'DisruptionBegan';

const EVERY = 200;
const PATIENCE = 2 * SECOND;
/** A read that goes through to etcd. `/readyz` would not do: it fails while a server that is leaving still serves. */
const PATH = '/api/v1/namespaces/default';

/** Gives the reason why the server did not serve a request. To refuse one is to serve it. */
function whyDown(client: Client, signal: AbortSignal): Promise<string | undefined> {
  return scoped(signal, PATIENCE, async (limited) => {
    try {
      await client.text(PATH, { signal: limited });
      return undefined;
    } catch (error) {
      if (limited.aborted) return `no answer within ${PATIENCE / SECOND}s`;
      return error instanceof ApiError && error.status >= 400 && error.status < 500 ? undefined : messageOf(error);
    }
  });
}

function gap(why: string): Happening {
  return {
    level: 'Error',
    source: 'Disruption',
    locator: { type: 'Disruption', keys: { 'backend-disruption-name': 'kube-api-reused-connections' } },
    message: messageFor(API_GAP, why),
  };
}

/** Until the signal aborts, records each span from a request that failed to the next that was served. */
export async function probeApi(client: Client, timeline: Timeline, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const asked = Date.now();
    const why = await whyDown(client, signal);
    if (signal.aborted) return;
    if (why === undefined) timeline.track('api', undefined);
    else timeline.track('api', gap(why), asked);
    await pause(EVERY, signal);
  }
}
