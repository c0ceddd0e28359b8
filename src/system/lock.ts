import { once } from 'node:events';
import { createServer } from 'node:net';
import { hasCode } from './errors.ts';

/**
 * Takes a named lock and gives the function that frees it, or undefined if another process holds it.
 * The lock is an abstract socket, which the kernel frees at once when its holder dies, even by SIGKILL.
 */
export async function tryLock(name: string): Promise<(() => void) | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(`\0slipway/${name}`), 'listening');
    return () => server.close();
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE')) return undefined;
    throw error;
  }
}
