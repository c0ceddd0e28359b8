import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hasCode, SlipwayError } from '../../system/errors.ts';

const MOST_CONNECTIONS = 1000;

export interface Address {
  readonly hostname: string;
  readonly port: number;
  /** The server closes when this aborts. */
  readonly signal: AbortSignal;
}

/** Gives the port, once the server is listening on it. */
export async function listen(server: Server, { hostname, port, signal }: Address): Promise<number> {
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, hostname), 'listening').catch((cause: unknown) => {
    if (!hasCode(cause, 'EADDRINUSE')) throw cause;
    const remedy = 'Choose another with --port, or any that is free with --port 0.';
    throw new SlipwayError('PortInUse', `another program listens on ${hostname}:${port}`, { remedy, cause });
  });
  const address = server.address() as AddressInfo;
  const close = (): void => server.close().closeAllConnections();
  if (signal.aborted) close();
  signal.addEventListener('abort', close, { once: true });
  return address.port;
}
