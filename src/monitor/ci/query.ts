// What can be asked of a search. This file loads nothing, so that the command's help stays fast.

export type TextKind = 'junit' | 'build-log';

/** Upstream's types that include bug trackers search the same files as `junit` does. */
export const SEARCH_TYPES = {
  junit: ['junit'],
  'build-log': ['build-log'],
  all: ['junit', 'build-log'],
  'bug+junit': ['junit'],
  'bug+issue+junit': ['junit'],
} as const satisfies Record<string, readonly TextKind[]>;

export const MAX_CONTEXT = 15;
export const MAX_MATCHES = 500;
export const DEFAULTS = { type: 'junit', maxAge: 48 * 3_600_000, context: 1, maxMatches: 5 } as const;

export interface SearchOptions {
  /** A regular expression, tried on each line. A leading `(?i)` ignores case. */
  readonly pattern: string;
  /** The directory that holds `<job>/<build id>/`. */
  readonly runs: string;
  readonly type?: keyof typeof SEARCH_TYPES;
  /** In milliseconds; 0 takes runs of any age. */
  readonly maxAge?: number;
  /** Ages count from this time, and later runs are left out. */
  readonly at?: number;
  /** Regular expressions on the job's name. */
  readonly name?: string;
  readonly excludeName?: string;
  /** Lines around each match; -1 gives no text at all. */
  readonly context?: number;
  /** For each run. It limits what is shown, never what is counted. */
  readonly maxMatches?: number;
  /** The folder for indexes, by default in the user's cache; false reads every run afresh. */
  readonly index?: string | false;
  readonly signal?: AbortSignal;
}
