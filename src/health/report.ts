export type Verdict = 'healthy' | 'progressing' | 'needs-action';

export interface ObjectRef {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface Evidence {
  /** `file:line`, or an API path. */
  readonly source: string;
  readonly text: string;
}

export interface Cause {
  readonly code: string;
  readonly message: string;
  readonly remedy: string;
  /** What to act on, or what is being waited for. */
  readonly objects: readonly ObjectRef[];
  readonly symptoms: readonly ObjectRef[];
  readonly evidence: readonly Evidence[];
}

/** The one shape in which every command says how a cluster is. */
export interface Report {
  readonly verdict: Verdict;
  readonly summary: string;
  readonly causes: readonly Cause[];
  /** Worth knowing; no action is needed now. */
  readonly notes: readonly Cause[];
  /** What the input did not show. */
  readonly unchecked: readonly string[];
}
