import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { messageOf } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import { type ControlPlaneConfig, MasterPort } from '../control-plane-config.ts';
import { pkiDir } from './credentials.ts';

/** Who asks, by a current certificate from the cluster's authority. */
export interface Caller {
  readonly name: string;
  readonly groups: readonly string[];
}

export class Forbidden extends Error {}

/** Gives the answer, or throws `Forbidden`. */
export type Route = (caller: Caller) => Promise<object>;

function callerOf(socket: TLSSocket): Caller {
  if (!socket.authorized) throw new Forbidden("this needs a current certificate from the cluster's authority");
  const { CN, O } = socket.getPeerCertificate().subject;
  return { name: String(CN), groups: [O ?? []].flat() };
}

/** Serves the routes on the agent's port, with the API server's certificate, until the signal aborts. */
export async function serveAgent(
  { dataDir, address }: ControlPlaneConfig,
  routes: ReadonlyMap<string, Route>,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  async function answer({ url = '', socket }: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const caller = callerOf(socket as TLSSocket);
      const route = routes.get(url);
      if (route) response.end(JSON.stringify(await route(caller)));
      else response.writeHead(404).end('there is no such path');
    } catch (error) {
      log.warn(`refused a request from ${socket.remoteAddress}: ${messageOf(error)}`);
      response.writeHead(error instanceof Forbidden ? 403 : 503).end(messageOf(error));
    }
  }

  const [ca, pem] = await Promise.all(['ca.crt', 'apiserver.pem'].map((file) => readFile(join(pkiDir(dataDir), file))));
  const tls = { ca, cert: pem, key: pem, requestCert: true, rejectUnauthorized: false };
  const server = createServer(tls, (request, response) => void answer(request, response));
  signal.addEventListener('abort', () => server.closeAllConnections());
  await once(server.listen({ host: address, port: MasterPort.agent, signal }), 'listening');
}
