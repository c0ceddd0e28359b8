import { once } from 'node:events';
import type { Server } from 'node:http';
import { serve } from '@hono/node-server';
import { Hono } from 'hono';
import { readCluster } from '../evidence/live/read-cluster.ts';
import { SnapshotBuilder } from '../evidence/snapshot-builder.ts';
import { judge } from '../health/judge.ts';
import type { Report } from '../health/report.ts';
import type { Connection } from '../kube/connection.ts';
import { SECOND } from '../system/duration.ts';
import { renderHtml } from './report/html.ts';

/** However many people look, the cluster is read at most once in this time. */
const FRESH_FOR = 2 * SECOND;
const REFRESH_SECONDS = 10;

export interface ConsoleOptions {
  readonly connection: Connection;
  readonly hostname: string;
  readonly port: number;
  readonly signal: AbortSignal;
}

async function diagnose(connection: Connection): Promise<Report> {
  const evidence = new SnapshotBuilder();
  await readCluster(connection, evidence);
  return judge(evidence.build(), { now: Date.now() });
}

/** A page on the web can point a name of its own at this machine, but cannot make an address or a cluster's name its own. */
function isOurHost(url: string): boolean {
  return /^(localhost|[\d.]+|\[[\da-f:]+\]|console(\.openshift-console(\.svc(\.cluster\.local)?)?)?)$/.test(
    new URL(url).hostname,
  );
}

/** Serves the cluster's report, read-only, until the signal aborts. It returns once it is listening. */
export async function serveConsole({ connection, hostname, port, signal }: ConsoleOptions): Promise<void> {
  let latest: Promise<Report> | undefined;
  const report = (): Promise<Report> =>
    (latest ??= diagnose(connection).finally(() => setTimeout(() => (latest = undefined), FRESH_FOR).unref()));

  const app = new Hono()
    .use(async (context, next) => (isOurHost(context.req.url) ? next() : context.text('Unknown host', 403)))
    .get('/health', (context) => context.text('ok'))
    .get('/report.json', async (context) => context.json(await report()))
    .get('/', async (context) =>
      context.html(renderHtml(await report()), 200, { refresh: String(REFRESH_SECONDS), 'cache-control': 'no-store' }),
    );
  const server = serve({ fetch: app.fetch, hostname, port, overrideGlobalObjects: false }) as Server;
  await once(server, 'listening');
  const close = (): void => server.close().closeAllConnections();
  if (signal.aborted) close();
  signal.addEventListener('abort', close, { once: true });
}
