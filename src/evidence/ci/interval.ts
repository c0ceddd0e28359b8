export type Level = 'Info' | 'Warning' | 'Error';

export interface Locator {
  /** `ClusterOperator`, `ClusterVersion`, `Node`, `Machine`, `Disruption`. */
  readonly type: string;
  /** Such as `{ clusteroperator: 'etcd' }` or `{ node: 'master-0' }`. */
  readonly keys: Readonly<Record<string, string>>;
}

/** Something that happened to one object, in the shape of OpenShift's monitor, with times in milliseconds. */
export interface Interval {
  readonly level: Level;
  /** `OperatorState`, `NodeState` and `VersionState` are spans; `ClusterOperatorMonitor` and the like, changes. */
  readonly source: string;
  readonly locator: Locator;
  readonly message: {
    readonly reason: string;
    readonly humanMessage: string;
    /** An operator's interval has `condition` and `status`; a node's has `roles`, and `phase` in an update. */
    readonly annotations: Readonly<Record<string, string>>;
  };
  readonly from: number;
  /** Equal to `from` for an instant, and absent while the interval is open. */
  readonly to?: number;
}

/** The value that each condition of an operator has when there is nothing to tell. */
export const GOOD_STATUS: Readonly<Record<string, string>> = {
  Available: 'True',
  Degraded: 'False',
  Progressing: 'False',
};

/** The conditions whose bad value is an alarm. */
export const ALARMS = ['Available', 'Degraded'] as const;

/** What a node's span says when the end of the run closed it. */
export const NEVER_COMPLETED = 'never completed';

/** Heads the second part of an operator test's output. Recoveries are listed there, so with it the list is whole. */
export const WHOLE_LIST = 'unwelcome but acceptable';
