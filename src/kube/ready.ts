import { SECOND } from '../system/duration.ts';
import { messageOf, SlipwayError } from '../system/errors.ts';
import { pause } from '../system/waiting.ts';
import type { Client } from './client.ts';

/** Passes a second or more before the server is ready, as soon as an administrator can store any kind of object. */
export const SERVING =
  '/readyz?exclude=poststarthook/rbac/bootstrap-roles&exclude=poststarthook/scheduling/bootstrap-system-priority-classes';

/** Waits until the API server answers `path`. Nothing can be watched before then, so it asks again and again. */
export async function untilAnswering(
  client: Client,
  signal: AbortSignal,
  path = '/readyz',
  periodMs = 100,
): Promise<string> {
  const started = Date.now();
  let failure: unknown = new Error('no answer');
  while (!signal.aborted) {
    try {
      return await client.text(path, { signal });
    } catch (error) {
      if (!signal.aborted) failure = error;
    }
    await pause(Date.now() - started < 10 * SECOND ? periodMs : SECOND, signal);
  }
  throw new SlipwayError('ApiNotReady', `the API server at ${client.server} is not ready: ${failedChecks(failure)}`, {
    cause: failure,
  });
}

/** A health endpoint lists every check that it makes; only those that failed are news. */
export function failedChecks(error: unknown): string {
  const message = messageOf(error);
  return message.match(/(?<=\[-\])[^\n]+/g)?.join('; ') ?? message;
}
