import { createSecureContext } from 'node:tls';
import { type buildConnector, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { SECOND } from '../system/duration.ts';

/** How to reach an API server, and as whom. Certificates and keys are PEM. */
export interface Connection {
  readonly server: string;
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly servername?: string;
  /** Only where the user's own kubeconfig says `insecure-skip-tls-verify`. */
  readonly insecure?: boolean;
  readonly proxyUrl?: string;
  /** Asked before each request, since tokens expire. */
  readonly headers?: () => Promise<Readonly<Record<string, string>>>;
  /** Opens the sockets, in place of a pool for each client. */
  readonly pool?: (options: Pool.Options) => Dispatcher;
}

export function bearer(token: () => Promise<string> | string): Connection['headers'] {
  return async () => ({ authorization: `Bearer ${await token()}` });
}

/** The API server treats each request as that user's, and gives it none of the connection's own rights. */
export function impersonating(connection: Connection, user: string, group: string): Connection {
  const assumed = { 'impersonate-user': user, 'impersonate-group': group };
  return { ...connection, headers: async () => ({ ...(await connection.headers?.()), ...assumed }) };
}

/** All clients of the result use the sockets of the first, so closing one closes them all. */
export function sharingSockets(connection: Connection): Connection {
  let pool: Dispatcher | undefined;
  return { ...connection, pool: (options) => (pool ??= openPool(connection, options)) };
}

export function tlsOf(
  { ca, cert, key, servername, insecure }: Connection,
  ecdhCurve?: string,
): buildConnector.BuildOptions {
  const secureContext = createSecureContext({ ca, cert, key, ecdhCurve });
  return { secureContext, servername, rejectUnauthorized: !insecure, timeout: 10 * SECOND };
}

export function openPool(connection: Connection, options: Pool.Options): Dispatcher {
  if (connection.pool) return connection.pool(options);
  const { server, proxyUrl } = connection;
  const tls = tlsOf(connection);
  const kept = { keepAliveTimeout: 60 * SECOND, ...options };
  return proxyUrl
    ? new ProxyAgent({ ...kept, uri: proxyUrl, requestTls: tls })
    : new Pool(new URL(server).origin, { ...kept, connect: tls });
}
