// This file is loaded by every default install, so all that is not needed to answer /health is loaded later.
import type { RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { Client } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import { SECOND } from '../../system/duration.ts';
import { readAccess } from './access.ts';
import { type Address, listen } from './listen.ts';
import type { Watching } from './live.ts';

/** Serves a cluster's own console, over TLS and behind a login. It returns once it is listening. */
export async function serveInCluster(connection: Connection, address: Address, watching: Watching): Promise<void> {
  const { signal } = address;
  const client = new Client(connection, { signal, timeoutMs: 3 * SECOND });
  const { cert, key, passwordHash } = await readAccess(client);

  async function load(): Promise<RequestListener> {
    const [{ consoleApp }, { liveFeed }, { loginGate }] = await Promise.all([
      import('./app.ts'),
      import('./live.ts'),
      import('./login.ts'),
    ]);
    const gate = await loginGate(passwordHash, async () => (await readAccess(client)).passwordHash);
    return consoleApp({ feed: liveFeed(connection, watching, signal), gate });
  }

  let app = watching === 'always' ? load() : undefined;
  await app;
  const server = createServer({ cert, key }, (request, response) => {
    if (request.url === '/health') response.end('ok');
    else
      (app ??= load()).then(
        (answer) => answer(request, response),
        () =>
          response
            .writeHead(503)
            .end('The console cannot load. Restart the cluster: slipway stop, then slipway start.'),
      );
  });
  await listen(server, address);
}
