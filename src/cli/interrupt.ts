import { Exit } from '../system/errors.ts';

/** Aborts at the first Ctrl-C or SIGTERM. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  // The listener stays: libraries that clean up on a signal kill the process when they find no other.
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(Exit.interrupted);
      controller.abort(new Error('interrupted'));
    });
  }
  return controller.signal;
}
