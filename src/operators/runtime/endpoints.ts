import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, SlipwayError } from '../../system/errors.ts';
import { LOOPBACK } from '../../system/ports.ts';
import type { Vitals } from './vitals.ts';

export interface ListenAddress {
  readonly host: string;
  readonly port: number;
}

type Answer = readonly [status: number, text: string];

/** The kernel picks the port, so that clusters on one machine never collide. */
const ANY_PORT: ListenAddress = { host: LOOPBACK, port: 0 };
const MOST_CONNECTIONS = 64;

function verdict(problems: readonly string[]): Answer {
  return problems.length === 0 ? [200, 'ok\n'] : [503, `${problems.join('\n')}\n`];
}

async function answer(vitals: Vitals, path: string | undefined): Promise<Answer> {
  if (path === '/metrics') return [200, await vitals.registry.metrics()];
  if (path === '/healthz') return verdict(vitals.stuck());
  if (path === '/readyz') return verdict(vitals.unready());
  return [404, 'there are only /metrics, /healthz and /readyz\n'];
}

/** Serves the vitals over plain HTTP until the signal aborts, and gives the `host:port` at which it does. */
export async function serveVitals(vitals: Vitals, at: ListenAddress | undefined, signal: AbortSignal): Promise<string> {
  const headers = { 'content-type': vitals.registry.contentType, 'x-content-type-options': 'nosniff' };
  const server = createServer(({ url }, response) => {
    void answer(vitals, url?.split('?', 1)[0])
      .catch((error: unknown): Answer => [500, messageOf(error)])
      .then(([status, text]) => response.writeHead(status, headers).end(text));
  });
  server.maxConnections = MOST_CONNECTIONS;
  signal.addEventListener('abort', () => server.close().closeAllConnections(), { once: true });
  await once(server.listen(at ?? ANY_PORT), 'listening').catch((cause: unknown) => {
    throw new SlipwayError('CannotListen', `cannot serve the metrics: ${messageOf(cause)}`, {
      remedy: 'Choose another --metrics-address.',
      cause,
    });
  });
  const { address, family, port } = server.address() as AddressInfo;
  return `${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
