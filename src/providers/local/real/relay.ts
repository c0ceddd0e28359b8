import { connect, type Server, type Socket } from 'node:net';

/** Sent to the switch's process with a listening socket: where that socket's connections go. */
export interface Forward {
  readonly host: string;
  readonly port: number;
  /** How many sockets are sent in all. */
  readonly of: number;
}

/**
 * The switch's process. It holds the cluster's network namespace open. A socket stays in the namespace where it was
 * made, so those that its parent hands it listen on the machine's loopback, while those it opens reach the hosts.
 */
export function runRelay(): void {
  let received = 0;
  let expected = 1;
  process.on('message', (forward: Forward, server: Server) => {
    [received, expected] = [received + 1, forward.of];
    server.on('connection', (client) => relay(client, forward));
    server.on('error', (error) => console.error(error.message));
    process.send?.('taken');
  });
  // With a port missing it would pass for a whole switch.
  process.on('disconnect', () => received < expected && process.exit(1));
}

function relay(client: Socket, { host, port }: Forward): void {
  // Keep-alive finds out that a host has lost power, which sends no goodbye.
  const upstream = connect({
    host,
    port,
    allowHalfOpen: true,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 5000,
  });
  client.allowHalfOpen = true;
  client.setNoDelay();
  client.pipe(upstream).pipe(client);
  client.on('error', () => upstream.destroy());
  upstream.on('error', () => client.destroy());
}
