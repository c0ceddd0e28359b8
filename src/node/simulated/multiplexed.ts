import { Client, type Dispatcher, type Pool } from 'undici';
import { type Connection, openPool, tlsOf } from '../../kube/connection.ts';

const STREAMS = 100;

function openStreams(connection: Connection, options: Pool.Options): Dispatcher {
  const streams = new Client(connection.server, {
    ...options,
    allowH2: true,
    pipelining: STREAMS,
    connect: tlsOf(connection),
  });
  let sockets: Dispatcher | undefined;
  return streams.compose((dispatch) => (request, handler) => {
    // Undici's HTTP/2 cannot send a DELETE with a body. The socket that one takes closes once it has been idle.
    if (request.method === 'DELETE' && !streams.destroyed) {
      sockets ??= openPool(connection, options);
      return sockets.dispatch(request, handler);
    }
    // It would hold back a write until all else has ended, which a watch never does. Streams fail one by one.
    return dispatch({ ...request, idempotent: true, blocking: false }, handler);
  });
}

/**
 * A client's requests and watches on one HTTP/2 connection, as a real kubelet has them. With a connection for each,
 * handshakes are the greatest part of what a simulated node costs.
 */
export function multiplexed(connection: Connection): Connection {
  return { ...connection, pool: (options) => openStreams(connection, options) };
}
