import { type Dispatcher, Pool } from 'undici';
import { type Connection, openPool, tlsOf } from '../../kube/connection.ts';

const STREAMS = 100;
/** That of the cluster's keys. These connections stay on loopback, and a larger curve costs each end far more. */
const KEY_EXCHANGE = 'P-256';

function openStreams(connection: Connection, options: Pool.Options): Dispatcher {
  const streams = new Pool(connection.server, {
    ...options,
    allowH2: true,
    pipelining: STREAMS,
    connect: tlsOf(connection, KEY_EXCHANGE),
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
 * handshakes are the greatest part of what a simulated node costs. Those past 100 wait, unless it may open more
 * `connections`.
 */
export function multiplexed(connection: Connection, connections = 1): Connection {
  return { ...connection, pool: (options) => openStreams(connection, { ...options, connections }) };
}
