import { createServer } from 'node:http';
import type { Server, Socket } from 'node:net';
import { CONSOLE_NODE_PORT } from '../../../api/names.ts';
import { MasterPort } from '../../../node/control-plane-config.ts';
import { dial, Failover, splice } from '../../../node/failover.ts';
import { httpsUrl } from '../../../system/urls.ts';
import { masterAddresses } from '../addressing.ts';
import type { LocalPlatform } from '../driver.ts';
import { PlatformStore } from '../store.ts';

/** Sent to the switch's process with a listening socket. */
export interface Forward {
  readonly port: keyof LocalPlatform['ports'];
  /** How many sockets are sent in all. */
  readonly of: number;
}

/**
 * The switch's process. It holds the cluster's network namespace open. A socket stays in the namespace where it was
 * made, so those that its parent hands it listen on the machine's loopback, while those it opens reach the hosts.
 */
export async function runRelay(platformDir: string): Promise<void> {
  const store = new PlatformStore(platformDir);
  const { signal } = new AbortController();
  const masters = async (): Promise<string[]> => masterAddresses(await store.instances.all());
  const servers = async (): Promise<string[]> => (await masters()).map((host) => httpsUrl(host, MasterPort.api));
  const failover = new Failover({ servers, ca: (await store.settings()).ca, log: console, signal });
  const agents = agentProxy(masters, signal);
  const handlers = {
    api: (client: Socket) => failover.relay(client),
    console: (client: Socket) => failover.relay(client, CONSOLE_NODE_PORT),
    agents: (client: Socket) => agents.emit('connection', client),
  };

  let received = 0;
  let expected = 1;
  process.on('message', (forward: Forward, server: Server) => {
    [received, expected] = [received + 1, forward.of];
    server.on('connection', handlers[forward.port]);
    server.on('error', (error) => console.error(error.message));
    process.send?.('taken');
  });
  // With a port missing it would pass for a whole switch.
  process.on('disconnect', () => received < expected && process.exit(1));
  await failover.run();
}

/** An HTTP proxy that leads to the masters' agents, and nowhere else. */
function agentProxy(masters: () => Promise<string[]>, signal: AbortSignal): Server {
  async function tunnel(target: string | undefined, client: Socket): Promise<void> {
    const host = (await masters()).find((address) => `${address}:${MasterPort.agent}` === target);
    if (host === undefined) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const upstream = await dial(host, MasterPort.agent, signal);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(client, upstream);
  }
  return createServer((_request, response) => response.writeHead(405).end()).on('connect', ({ url }, client) => {
    client.on('error', () => client.destroy());
    tunnel(url, client as Socket).catch(() => client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
  });
}
