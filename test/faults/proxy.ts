import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { openPool } from '../../src/kube/connection.ts';
import { operatorConnection, pkiDir } from '../../src/node/control-plane/credentials.ts';
import { Refusals } from './refusals.ts';
import { classify, operatorOf } from './requests.ts';

const FORWARDED = ['accept', 'content-type', 'user-agent', 'impersonate-user', 'impersonate-group'];
const REASONS = { 409: 'Conflict', 410: 'Expired', 429: 'TooManyRequests', 500: 'InternalError' };

function failure(code) {
  return {
    apiVersion: 'v1',
    kind: 'Status',
    status: 'Failure',
    code,
    reason: REASONS[code],
    message: `injected ${code}`,
  };
}

/**
 * Stands between the operators and the real API server, and brings about the faults of `plan`. It takes only the
 * cluster's own certificates, and passes requests on with the operators'.
 */
export class FaultProxy {
  /** When a write other than the Lease's last came by. */
  lastWrite = 0;
  /** By operator and name: requests that the server has forbidden. */
  #forbidden = new Map();
  #refusals = new Refusals();
  #pool;
  #server;

  constructor(plan, operators) {
    this.plan = plan;
    this.operators = operators;
  }

  /** Gives the connection that the operators are to use. */
  async listen(dataDir) {
    const connection = await operatorConnection(dataDir);
    const pem = readFileSync(join(pkiDir(dataDir), 'apiserver.pem'));
    this.#pool = openPool(connection, { bodyTimeout: 0 });
    this.#server = createServer({ ca: connection.ca, cert: pem, key: pem, requestCert: true }, (request, response) =>
      this.#serve(request, response).catch(() => response.destroy()),
    );
    this.#server.keepAliveTimeout = 0;
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return { ...connection, server: `https://127.0.0.1:${this.#server.address().port}` };
  }

  async close() {
    this.#server?.close().closeAllConnections();
    await this.#pool?.destroy();
  }

  /**
   * A server that has just started, or has just been given a role, forbids for a moment what it then allows. So this
   * asks again, with a body that can change nothing.
   */
  async stillForbidden() {
    for (const [name, sent] of this.#forbidden) {
      const { statusCode, body } = await this.#pool.request({ ...sent, body: sent.method === 'GET' ? undefined : '{' });
      body.on('error', () => undefined).destroy();
      if (statusCode !== 403) this.#forbidden.delete(name);
    }
    return [...this.#forbidden.keys()];
  }

  async #serve(request, response) {
    const sender = this.operators.current;
    const body = await text(request);
    const seen = classify(request, body);
    if (seen.kind === 'watch') return this.#relayWatch(seen, await this.#forward(request, seen), response);
    if (seen.kind === 'write' && !request.url.includes('/leases')) this.lastWrite = Date.now();

    const isSpared = seen.kind === 'write' && (await this.#refusals.followsIgnored(request));
    const planned = isSpared ? undefined : this.plan.take(seen);
    if (planned?.fault in REASONS) {
      planned.hit();
      if (seen.kind === 'write') this.#refusals.add(request);
      const code = Number(planned.fault);
      return response.writeHead(code, code === 429 ? { 'retry-after': '1' } : {}).end(JSON.stringify(failure(code)));
    }
    const answer = await this.#forward(request, seen, body || undefined).catch(() => undefined);
    const content = await answer?.body.text();
    if (planned && answer?.statusCode < 300) {
      planned.hit();
      if (planned.fault === 'kill') sender.kill('SIGKILL');
      return response.destroy();
    }
    planned?.missed();
    return answer ? response.writeHead(answer.statusCode, answer.headers).end(content) : response.destroy();
  }

  async #forward(request, { name }, body) {
    const headers = Object.fromEntries(FORWARDED.map((header) => [header, request.headers[header]]));
    const sent = { method: request.method, path: request.url, headers };
    const answer = await this.#pool.request({ ...sent, body });
    if (answer.statusCode === 403) this.#forbidden.set(`${operatorOf(request)}: ${name}`, sent);
    return answer;
  }

  /** A watch meets its faults as an event passes, so that each one holds back or loses something. */
  async #relayWatch(seen, { statusCode, headers, body }, response) {
    body.on('error', () => undefined);
    response.on('close', () => body.destroy());
    if (response.destroyed) return body.destroy();
    response.writeHead(statusCode, headers).flushHeaders();
    let isAtLineStart = true;
    for await (const chunk of body) {
      const isChange = isAtLineStart && /^\{"type":"(ADDED|MODIFIED|DELETED)"/.test(chunk.subarray(0, 20).toString());
      const planned = isChange ? this.plan.take(seen) : undefined;
      planned?.hit();
      if (planned?.fault === 'cut') return response.write(chunk.subarray(0, 40), () => response.destroy());
      if (planned?.fault === '410') return response.end(`${JSON.stringify({ type: 'ERROR', object: failure(410) })}\n`);
      if (planned) await sleep(planned.milliseconds);
      response.write(chunk);
      isAtLineStart = chunk.at(-1) === '\n'.charCodeAt(0);
    }
    return response.end();
  }
}
