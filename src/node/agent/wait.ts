import { formatDuration, SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { pause } from '../../system/waiting.ts';

const PATIENCE = 60 * SECOND;

/** Repeats `check` until it passes. After a minute it throws, so that the supervisor reports what is awaited. */
export async function waitFor(
  what: string,
  check: () => boolean | Promise<boolean>,
  signal: AbortSignal,
  { patience = PATIENCE, period = 50 } = {},
): Promise<void> {
  const started = Date.now();
  for (;;) {
    signal.throwIfAborted();
    let reason = '';
    try {
      if (await check()) return;
    } catch (error) {
      reason = `: ${messageOf(error)}`;
    }
    const waited = Date.now() - started;
    if (waited > patience) throw new Error(`waited ${formatDuration(waited)} for ${what}${reason}`);
    await pause(waited < 10 * SECOND ? period : 250, signal);
  }
}
