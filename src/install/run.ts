import type { Report } from '../health/report.ts';
import { formatDuration } from '../system/duration.ts';
import { Exit, type ExitCode } from '../system/errors.ts';
import type { InstallLog } from './install-log.ts';

/** What every installer command is given. The signal aborts when the user interrupts it. */
export interface Run {
  readonly log: InstallLog;
  readonly signal: AbortSignal;
}

export interface Conclusion {
  readonly report: Report;
  readonly exit: ExitCode;
}

export function announceWait(log: InstallLog, ms: number, what: string): void {
  const until = new Date(Date.now() + ms).toISOString().slice(11, 16);
  log.info(`Waiting up to ${formatDuration(ms)} (until ${until} UTC) for ${what}...`);
}

/** Preflight has found that the work cannot succeed, so it was not begun. */
export class Refused extends Error {
  readonly conclusion: Conclusion;

  constructor(report: Report) {
    super(report.summary);
    this.conclusion = { report, exit: Exit.needsAction };
  }
}
