// All that the views show, as plain data. It crosses to the browser as JSON, so this file holds types only.
import type { Report } from '../../health/report.ts';
import type { Rollout } from '../../health/snapshot.ts';

/** `idle` is for what has not been reached, does not apply, or is not shown by the input. */
export type Tone = 'good' | 'waiting' | 'bad' | 'idle';

export interface Mark {
  readonly tone: Tone;
  readonly text: string;
}

export interface CauseLink {
  readonly anchor: string;
  readonly code: string;
}

export interface Row {
  readonly name: string;
  readonly tone: Tone;
  readonly cause?: CauseLink;
}

export type Stage = 'host' | 'machine' | 'certificate' | 'node';

export interface MachineRow extends Row {
  readonly role?: string;
  readonly nodeName?: string;
  readonly way: Readonly<Record<Stage, Mark>>;
  readonly stoppedAt?: Stage;
}

export interface Tally extends Mark {
  readonly title: string;
}

export interface OperatorRow extends Row {
  readonly state: string;
  readonly version?: string;
  readonly conditions: readonly {
    readonly type: string;
    readonly status: string;
    readonly reason?: string;
    readonly message?: string;
  }[];
  readonly message?: string;
  readonly since?: number;
}

export interface NodeRow extends Row {
  readonly stage: string;
  readonly message?: string;
}

export interface Completion {
  readonly done: number;
  readonly total: number;
}

export interface PoolRow extends Row, Completion {
  readonly state: string;
  readonly nodes: readonly NodeRow[];
}

export interface Upgrade {
  readonly state: Mark;
  readonly cause?: CauseLink;
  readonly target?: string;
  readonly message?: string;
  readonly operators: Completion;
  readonly waitingFor: readonly string[];
  readonly pools: readonly PoolRow[];
  readonly history: readonly Rollout[];
}

export interface Picture {
  readonly report: Report;
  readonly headcounts: readonly Tally[];
  readonly machines: readonly MachineRow[];
  readonly operators: readonly OperatorRow[];
  readonly upgrade: Upgrade;
}

export type SpanKind =
  'unavailable' | 'degraded' | 'progressing' | 'reboot' | 'not-ready' | 'update' | 'unwatched' | 'other';

export interface Span {
  readonly kind: SpanKind;
  readonly from: number;
  /** Absent while it lasts. */
  readonly to?: number;
  readonly title: string;
  readonly message: string;
}

export interface Lane {
  readonly group: 'Cluster' | 'Operators' | 'Nodes' | 'Machines';
  readonly name: string;
  readonly spans: readonly Span[];
}

export interface Chart {
  readonly from: number;
  /** Absent while it is being recorded. */
  readonly to?: number;
  readonly lanes: readonly Lane[];
  /** How many intervals were past the limit. */
  readonly leftOut: number;
}

export type Source =
  | { readonly kind: 'files'; readonly name: string; readonly capturedAt?: number }
  | { readonly kind: 'live'; readonly name: string; readonly stale?: Staleness };

export interface Staleness {
  /** When the picture was last known to be current, if it ever was. */
  readonly since?: number;
}

export interface Scene extends Picture {
  readonly source: Source;
  /** It can be large, so a browser is sent it only on request. */
  readonly timeline?: Chart;
}

/** What this console has besides its cluster's views. */
export interface Offer {
  readonly cluster: boolean;
  readonly runs: boolean;
  readonly user?: string;
}
