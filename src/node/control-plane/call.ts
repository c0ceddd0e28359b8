import { Readable } from 'node:stream';
import { type Connection, openPool } from '../../kube/connection.ts';
import { formatDuration, SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { scoped } from '../../system/waiting.ts';

export type Identity = Omit<Connection, 'server'>;

export interface CallOptions {
  /** With a body, it is a POST: of a stream as it is, and of anything else as JSON. */
  readonly body?: object;
  readonly timeoutMs?: number;
  readonly signal: AbortSignal;
}

/** One request on a connection of its own, so that a host that has lost power costs `timeoutMs` and no more. */
export function exchange<T>(
  url: string,
  identity: Identity,
  { body, timeoutMs = 3 * SECOND, signal }: CallOptions,
  read: (answer: AsyncIterable<Uint8Array> & { json(): Promise<unknown> }) => Promise<T>,
): Promise<T> {
  const { origin, host, pathname, search } = new URL(url);
  return scoped(signal, timeoutMs, async (scope) => {
    const pool = openPool({ ...identity, server: origin }, {});
    scope.addEventListener('abort', () => void pool.destroy());
    try {
      scope.throwIfAborted();
      const response = await pool.request({
        origin,
        path: pathname + search,
        method: body ? 'POST' : 'GET',
        body: body instanceof Readable ? body : JSON.stringify(body),
      });
      if (response.statusCode !== 200) throw new Error((await response.body.text()).trim());
      return await read(response.body);
    } catch (cause) {
      const reason = scope.aborted ? `no answer in ${formatDuration(timeoutMs)}` : messageOf(cause);
      throw new Error(`${host}: ${reason}`, { cause });
    }
  });
}

export function callJson<T>(url: string, identity: Identity, options: CallOptions): Promise<T> {
  return exchange(url, identity, options, (answer) => answer.json() as Promise<T>);
}

/** Throws unless the API server says that it is ready. */
export function requireReady({ server, ...identity }: Connection, signal: AbortSignal): Promise<void> {
  return exchange(`${server}/readyz`, identity, { signal }, async () => undefined);
}

/** The first answer that any of these hosts gives. */
export function askAny<T>(hosts: readonly string[], ask: (host: string) => Promise<T>): Promise<T> {
  return Promise.any(hosts.map(ask)).catch((cause: unknown) => {
    throw new Error(cause instanceof AggregateError ? cause.errors.map(messageOf).join('; ') : messageOf(cause), {
      cause,
    });
  });
}
