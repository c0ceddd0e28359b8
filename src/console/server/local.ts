import { createServer } from 'node:http';
import { LOOPBACK } from '../../system/ports.ts';
import { consoleApp, type Content, type Gate } from './app.ts';
import { listen } from './listen.ts';

/** A page on the web can point a name of its own at this machine, but cannot make these names its own. */
const OUR_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

const hostGate: Gate = {
  admit: async (context, next) =>
    OUR_HOST.test(context.req.header('host') ?? '')
      ? next()
      : context.text(`This console answers only as localhost or ${LOOPBACK}.`, 403),
};

/** Serves a console on loopback, with no login, and gives its URL once it is listening. */
export async function serveLocally(content: Content, port: number, signal: AbortSignal): Promise<string> {
  const server = createServer(await consoleApp({ ...content, gate: hostGate }));
  return `http://${LOOPBACK}:${await listen(server, { hostname: LOOPBACK, port, signal })}`;
}
