import { realpathSync } from 'node:fs';
import type { DaemonSpec } from './processes.ts';

/** The file that this process was started from: `slipway.js`, in the folder that holds the whole product. */
export function entryFile(): string {
  return realpathSync(process.argv[1] ?? '');
}

/** Runs another command of this same program as a daemon. A small young generation keeps its memory low. */
export function selfCommand(...args: string[]): Pick<DaemonSpec, 'command' | 'args'> {
  return { command: process.execPath, args: ['--max-semi-space-size=2', entryFile(), ...args] };
}
