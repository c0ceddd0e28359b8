import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { etag } from 'hono/etag';
import { streamSSE } from 'hono/streaming';
import { offeredViews, VIEWS } from '../views/catalogue.ts';
import { readAsset } from './assets.ts';
import type { Feed } from './feed.ts';
import { consolePage } from './pages.ts';
import { answerSearch, type Runs } from './search.ts';

export interface Content {
  readonly feed?: Feed;
  readonly runs?: Runs;
}

/** Decides who gets an answer. */
export interface Gate {
  readonly admit: MiddlewareHandler;
  /** Asked again and again during a stream, which can outlast a login. */
  readonly stillAdmits?: (context: Context) => Promise<boolean>;
  readonly user?: string;
}

/** Allows nothing but what is named. */
export function contentPolicy(allowed: string): string {
  return `default-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'; img-src data:; ${allowed}`;
}

const HEADERS = {
  'content-security-policy': contentPolicy(
    "script-src 'self'; style-src 'self'; connect-src 'self'; require-trusted-types-for 'script'",
  ),
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

const withHeaders: MiddlewareHandler = (context, next) => {
  for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
  return next();
};

function stream(context: Context, feed: Feed, { stillAdmits }: Gate): Response {
  return streamSSE(context, async (events) => {
    const viewing = new AbortController();
    events.onAbort(() => viewing.abort());
    for await (const data of feed.changes(context.req.query('timeline') !== undefined, viewing.signal)) {
      if ((await stillAdmits?.(context)) === false) return;
      await events.writeSSE({ data });
    }
  });
}

/** The console's routes. Every one of them only reads. */
export async function consoleApp({ feed, runs, gate }: Content & { readonly gate: Gate }): Promise<RequestListener> {
  const offer = { cluster: feed !== undefined, runs: runs !== undefined, user: gate.user };
  const app = new Hono().use(withHeaders, gate.admit).get('/health', (context) => context.text('ok'));
  for (const [name, type] of [
    ['console.js', 'text/javascript'],
    ['console.css', 'text/css'],
  ] as const) {
    const text = await readAsset(name);
    const headers = { 'content-type': `${type}; charset=utf-8`, 'cache-control': 'private, no-cache' };
    app.get(`/${name}`, etag(), (context) => context.body(text, 200, headers));
  }
  if (feed) app.get('/api/scene', (context) => stream(context, feed, gate));
  if (runs) app.get('/api/search', (context) => answerSearch(context, runs));
  const paths = ['/', ...offeredViews(offer).map((name) => VIEWS[name].path)];
  app.get('*', (context) => context.html(consolePage(offer), paths.includes(context.req.path) ? 200 : 404));
  app.all('*', (context) => context.text('The console is read-only.', 405, { allow: 'GET, HEAD' }));
  const answer = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  return (request, response) => void answer(request, response);
}
