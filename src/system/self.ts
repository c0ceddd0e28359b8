import { realpathSync } from 'node:fs';
import type { DaemonSpec } from './processes.ts';

/** The file that this process was started from: `slipway.js`, in the folder that holds the whole product. */
export function entryFile(): string {
  return realpathSync(process.argv[1] ?? '');
}

/** Memory matters more to a daemon than peak speed: a small young generation, and no second compilation of the HTTP parser. */
const FRUGAL = ['--max-semi-space-size=2', '--liftoff-only'];

/** Runs another command of this same program as a daemon. */
export function selfCommand(...args: string[]): Pick<DaemonSpec, 'command' | 'args'> {
  return { command: process.execPath, args: [...FRUGAL, entryFile(), ...args] };
}
