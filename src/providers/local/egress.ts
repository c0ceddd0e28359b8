import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:http';

const REFUSAL = 'This node is simulated and runs no containers; for real ones set platform.local.nodes to real';

/**
 * Answers all that the API server sends to nodes, pods and Services. Simulated ones have addresses that may belong
 * to somebody's real machines, so `oc logs` must get an explanation and never a connection.
 */
export async function refuseEgress(socketPath: string, signal: AbortSignal): Promise<void> {
  await rm(socketPath, { force: true });
  const server = createServer().on('connect', (_request, socket) => {
    socket.on('error', () => undefined).end(`HTTP/1.1 502 ${REFUSAL}\r\nContent-Length: 0\r\n\r\n`);
  });
  await once(server.listen({ path: socketPath, signal }), 'listening');
}
