import { Client } from 'undici';
import { type Connection, tlsOf } from '../../kube/connection.ts';

const STREAMS = 100;

/**
 * All of a client's requests and watches on one HTTP/2 connection, as a real kubelet has them. With a connection for
 * each, handshakes were the greater part of what a simulated node costs.
 */
export function multiplexed(connection: Connection): Connection {
  return {
    ...connection,
    pool: (options) =>
      new Client(connection.server, {
        ...options,
        allowH2: true,
        pipelining: STREAMS,
        connect: tlsOf(connection),
      }).compose(
        // Undici holds back a write until all else has ended, which a watch never does. Streams fail one by one, so it need not.
        (dispatch) => (request, handler) => dispatch({ ...request, idempotent: true, blocking: false }, handler),
      ),
  };
}
