import type { Impact } from '../finding.ts';

/** An error that is known by its wording, wherever it turns up: in a condition, an event or a log. */
export interface Signature {
  readonly code: string;
  readonly pattern: RegExp;
  readonly headline: string;
  readonly remedy: string;
  /** A kind, and a global pattern whose first group is the name of an object of that kind. */
  readonly names?: readonly [string, RegExp];
  /** It is a cause in itself: nothing else in the cluster explains it, and waiting does not cure it. */
  readonly root?: true;
  /** It is routine for a short while, so a log line alone does not show that somebody must act. */
  readonly passing?: true;
  readonly breaks?: readonly Impact[];
  readonly needs?: readonly Impact[];
}
