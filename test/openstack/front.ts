// A proxy before the services, as most clouds have one: a single address, a path for each service, and TLS if asked.
// It counts the calls, and can spoil any of them.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { bedState } from './bed/control.ts';
import { ADDRESS, PORTS } from './bed/settings.ts';

function forward({ service, method, path, headers, body }) {
  const target = { host: '127.0.0.1', port: bedState().ports[service], method, path, headers, agent: false };
  return new Promise((resolve, reject) => {
    request(target, async (response) => {
      const { 'content-length': _, 'transfer-encoding': __, ...kept } = response.headers;
      resolve({ status: response.statusCode, headers: kept, body: await text(response) });
    })
      .on('error', reject)
      .end(body);
  });
}

export class Front {
  /** Each as `POST nova /v2.1/servers`. */
  calls = [];
  /** Those of them that change something. */
  writes = [];
  /** Gives the answer to a call, or undefined to hang up. `pass` asks the service. */
  handle = (_call, pass) => pass();
  #pending = new Set();
  #server;

  static async open(tls) {
    const front = new Front();
    const listener = (incoming, outgoing) => {
      const serving = front.#serve(incoming, outgoing).finally(() => front.#pending.delete(serving));
      front.#pending.add(serving);
    };
    front.#server = tls ? createTlsServer(tls, listener) : createServer(listener);
    await once(front.#server.listen(0, '127.0.0.1'), 'listening');
    front.url = `${tls ? 'https' : 'http'}://127.0.0.1:${front.#server.address().port}`;
    front.authUrl = `${front.url}/keystone`;
    return front;
  }

  async #serve(incoming, outgoing) {
    const [, service, path] = /^\/(\w+)(.*)/.exec(incoming.url);
    const { method, headers } = incoming;
    const [line, isWrite] = [`${method} ${service} ${path}`, method !== 'GET' && service !== 'keystone'];
    const call = { service, method, path, headers, body: await text(incoming), line, isWrite };
    this.calls.push(line);
    if (isWrite) this.writes.push(line);
    const answer = await this.handle(call, () => forward(call));
    if (!answer) return outgoing.destroy();
    // Only the catalog is mended. Links to further pages are left to point the wrong way, as they often do.
    const body = Object.entries(PORTS).reduce(
      (mended, [name, port]) => mended.replaceAll(`http://${ADDRESS}:${port}`, `${this.url}/${name}`),
      answer.body ?? '',
    );
    outgoing.writeHead(answer.status, answer.headers).end(body);
  }

  /** Spoils the next `times` calls that match. */
  spoil(pattern, times, how) {
    this.handle = (call, pass) => (pattern.test(call.line) && times-- > 0 ? how(call, pass) : pass());
  }

  /**
   * Stands for the death of the caller just after the cloud has carried out the first call that `isLast` chooses:
   * that answer is lost, and nothing more gets through.
   */
  killAfter(isLast) {
    const gone = { status: 418 };
    this.handle = async (call, pass) => {
      if (this.killedAt) return gone;
      if (!isLast(call)) return pass();
      this.killedAt = call.line;
      await pass();
      return gone;
    };
  }

  async close() {
    await Promise.allSettled(this.#pending);
    this.#server.closeAllConnections();
    this.#server.close();
  }
}
