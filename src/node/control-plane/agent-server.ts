import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createSecureContext, type PeerCertificate, type SecureContext, type TLSSocket } from 'node:tls';
import { callbackify } from 'node:util';
import { HOUR } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import { type ControlPlaneConfig, MasterPort } from '../control-plane-config.ts';
import { pkiDir } from './credentials.ts';

/** Who asks, by a certificate from the cluster's authority whose key they have proved to hold. */
export interface Caller {
  readonly name: string;
  readonly groups: readonly string[];
  readonly cert: string;
  /** If not, the certificate is good for nothing but its own renewal. */
  readonly isCurrent: boolean;
  readonly address: string;
}

export interface Call {
  readonly request: IncomingMessage;
  readonly query: URLSearchParams;
  /** Throws `Forbidden` for one who has shown no certificate. */
  readonly caller: () => Caller;
}

export class Forbidden extends Error {}

/** Gives the answer, as JSON or as a stream, or throws `Forbidden`. */
export type Route = (call: Call) => Promise<object>;

function callerOf(socket: TLSSocket, authority: X509Certificate): Caller {
  const { raw, subject } = socket.getPeerCertificate() as Partial<PeerCertificate>;
  const cert = raw && new X509Certificate(raw);
  if (!cert?.verify(authority.publicKey)) throw new Forbidden("this needs a certificate from the cluster's authority");
  return {
    name: String(subject?.CN),
    groups: [subject?.O ?? []].flat(),
    cert: cert.toString(),
    isCurrent: socket.authorized,
    address: socket.remoteAddress ?? '',
  };
}

/** Serves the routes on the agent's port, with the API server's certificate, until the signal aborts. */
export async function serveAgent(
  { dataDir, address }: ControlPlaneConfig,
  routes: ReadonlyMap<string, Route>,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  const ca = await readFile(join(pkiDir(dataDir), 'ca.crt'));
  const authority = new X509Certificate(ca);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', socket } = request;
    try {
      const { pathname, searchParams: query } = new URL(url, 'https://agent');
      const body = await routes.get(pathname)?.({
        request,
        query,
        caller: () => callerOf(socket as TLSSocket, authority),
      });
      if (body instanceof Readable) await pipeline(body, response);
      else if (body) response.end(JSON.stringify(body));
      else response.writeHead(404).end('there is no such path');
    } catch (error) {
      log.warn(`did not answer ${socket.remoteAddress}: ${messageOf(error)}`);
      if (!response.headersSent) response.writeHead(error instanceof Forbidden ? 403 : 503).end(messageOf(error));
    }
  }

  /** Read for each connection, since it is renewed. */
  const currentCertificate = async (_name: string): Promise<SecureContext> => {
    const pem = await readFile(join(pkiDir(dataDir), 'apiserver.pem'));
    return createSecureContext({ ca, cert: pem, key: pem });
  };
  const tls = { ca, SNICallback: callbackify(currentCertificate), requestCert: true, rejectUnauthorized: false };
  // A release may take longer to arrive than a request is usually given.
  const server = createServer({ ...tls, requestTimeout: HOUR }, (request, response) => void answer(request, response));
  signal.addEventListener('abort', () => server.closeAllConnections());
  await once(server.listen({ host: address, port: MasterPort.agent, signal }), 'listening');
}
