import { realpathSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import type { DaemonSpec } from './processes.ts';

/** The file that this process was started from: `slipway.js`, in the folder that holds the whole product. */
export function entryFile(): string {
  return realpathSync(process.argv[1] ?? '');
}

/** Optimizing the HTTP parser's WebAssembly takes some 35 MB, which a process that mostly waits never earns back. */
const PLAIN_WASM = '--liftoff-only';

/** For a command that mostly waits. It must run before the first request. */
export function saveMemory(): void {
  setFlagsFromString(PLAIN_WASM);
}

/** Runs another command of this same program as a daemon. A small young generation keeps its memory low. */
export function selfCommand(...args: string[]): Pick<DaemonSpec, 'command' | 'args'> {
  return { command: process.execPath, args: ['--max-semi-space-size=2', PLAIN_WASM, entryFile(), ...args] };
}
