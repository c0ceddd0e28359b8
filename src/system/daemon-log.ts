import { pino } from 'pino';
import type { Log } from './log.ts';

/** On a full disk, pino's own stream throws and then spins for ever. Standard output only loses the line. */
export function daemonLog(): Log {
  return pino(process.stdout);
}
