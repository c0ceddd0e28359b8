import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { Agent, get } from 'node:https';
import { connect, type Socket } from 'node:net';
import { SECOND } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { hostOf } from '../system/urls.ts';
import { Bell, scoped } from '../system/waiting.ts';

const PROBE_PERIOD = SECOND;
/** An API server takes two seconds to find that its etcd does not answer. */
const PROBE_TIMEOUT = 3 * SECOND;
const CONNECT_TIMEOUT = 1.5 * SECOND;

export interface FailoverOptions {
  /** The URLs of the API servers. It is asked afresh whenever the one in use fails. */
  readonly servers: () => Promise<readonly string[]>;
  readonly ca: string;
  readonly log: Log;
  readonly signal: AbortSignal;
}

/**
 * Relays connections to one API server for as long as that is ready, and then to another. It never opens the TLS
 * that it carries. A host that loses power or its network says no goodbye, so on a move it cuts the old connections.
 */
export class Failover {
  readonly #options: FailoverOptions;
  readonly #probes: Agent;
  readonly #bell = new Bell();
  readonly #upstreams = new Set<Socket>();
  #current: string | undefined;

  constructor(options: FailoverOptions) {
    this.#options = options;
    this.#probes = new Agent({ ca: options.ca, keepAlive: true });
  }

  /** Only the server in use is probed, so the masters' load grows by one request a second for each host. */
  async run(): Promise<void> {
    const { signal } = this.#options;
    while (!signal.aborted) {
      const probed = this.#current;
      const next = await this.#ready(probed ? [probed] : []).catch(() => this.#anyReady());
      if (next && this.#current === probed) this.#use(next);
      await this.#bell.wait(PROBE_PERIOD, signal);
    }
    this.#cut();
    this.#probes.destroy();
  }

  /** Joins the client to the API server in use, or to another `port` of its host. */
  relay(client: Socket, port?: number): void {
    client.on('error', () => client.destroy());
    this.#connect(port).then(
      (upstream) => {
        this.#upstreams.add(upstream.once('close', () => this.#upstreams.delete(upstream)));
        splice(client, upstream);
      },
      () => client.destroy(),
    );
  }

  async #connect(port: number | undefined): Promise<Socket> {
    const first = this.#current;
    const open = (server: string): Promise<Socket> =>
      dial(hostOf(server), port ?? Number(new URL(server).port || 443), this.#options.signal);
    const usual = first && (await open(first).catch(() => undefined));
    if (usual) return usual;
    for (const server of new Set([this.#current, ...(await this.#candidates())])) {
      const upstream = server && server !== first && (await open(server).catch(() => undefined));
      if (!upstream) continue;
      if (port === undefined && this.#current === first) this.#use(server);
      if (port !== undefined || this.#current === server) return upstream;
      // Another connection has chosen meanwhile, and the two must not keep cutting each other off.
      upstream.destroy();
      return this.#connect(port);
    }
    throw new Error('no master answers');
  }

  /** They start at a random one, which spreads the hosts over the masters. */
  async #candidates(): Promise<string[]> {
    const servers = [...new Set(await this.#options.servers())];
    return [...servers.splice(randomInt(servers.length + 1)), ...servers];
  }

  async #anyReady(): Promise<string | undefined> {
    const servers = await this.#candidates().catch((error: unknown) => {
      this.#options.log.error(`cannot list the masters: ${messageOf(error)}`);
      return [];
    });
    return this.#ready(servers).catch(() => undefined);
  }

  /** The first of these servers to say that it is ready. */
  #ready(servers: readonly string[]): Promise<string> {
    return scoped(this.#options.signal, PROBE_TIMEOUT, (signal) =>
      Promise.any(
        servers.map(
          (server) =>
            new Promise<string>((resolve, reject) => {
              get(`${server}/readyz`, { agent: this.#probes, signal }, (response) => {
                response.on('error', reject).resume();
                response.on('end', () =>
                  response.statusCode === 200 ? resolve(server) : reject(new Error('unready')),
                );
              }).on('error', reject);
            }),
        ),
      ),
    );
  }

  #use(server: string): void {
    if (server === this.#current) return;
    this.#options.log.info(`using the API server at ${server}`);
    this.#current = server;
    this.#cut();
    this.#bell.ring();
  }

  #cut(): void {
    for (const upstream of this.#upstreams) upstream.destroy(new Error('moved to another master'));
  }
}

export async function dial(host: string, port: number, parent: AbortSignal): Promise<Socket> {
  // Keep-alive finds out that a host has lost power when there is no other to move to.
  const options = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 5 * SECOND };
  const socket = connect({ host, port, ...options });
  try {
    await scoped(parent, CONNECT_TIMEOUT, (signal) => once(socket, 'connect', { signal }));
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** Copies each socket to the other, until either breaks or both have ended. */
export function splice(client: Socket, upstream: Socket): void {
  client.allowHalfOpen = true;
  client.setNoDelay();
  client.pipe(upstream).pipe(client);
  client.on('error', () => upstream.destroy());
  upstream.on('error', () => client.destroy());
  if (client.destroyed) upstream.destroy();
}
