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
  // Where memory is plentiful, V8 would let the heap grow fourfold between collections.
  setFlagsFromString('--heap-growing-percent=50');
}

/** Runs another command of this same program as a daemon. Unless it is `roomy`, it gives up speed to keep its memory low. */
export function selfCommand(args: readonly string[], roomy = false): Pick<DaemonSpec, 'command' | 'args'> {
  const flags = roomy
    ? ['--min-semi-space-size=32', '--max-semi-space-size=32']
    : ['--max-semi-space-size=2', PLAIN_WASM];
  return { command: process.execPath, args: [...flags, entryFile(), ...args] };
}
