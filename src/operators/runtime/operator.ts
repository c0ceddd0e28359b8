import type { Manifest, Resource } from '../../api/meta.ts';
import type { Context, Controller } from '../../kube/controller.ts';
import type { Permission } from './permissions.ts';

export interface Finding {
  readonly status: boolean;
  readonly reason: string;
  readonly message?: string;
}

/** All three are required, so a check with nothing to do cannot stay silent. */
export interface Assessment {
  readonly available: Finding;
  readonly progressing: Finding;
  readonly degraded: Finding;
  /** Assess again after this long, even if nothing that is watched changes. */
  readonly after?: number;
  /** From a check of something that an update changes: the image of the release that it runs, or false on the way. */
  readonly reached?: string | false;
}

/** Looks at something real, and says how it is. It runs at the start, and when anything that it watches changes. */
export interface Check {
  /** In CamelCase: it prefixes the check's reasons and messages. */
  readonly name: string;
  readonly setup: (context: Context) => () => Assessment | Promise<Assessment>;
}

/** An object that should exist as written. */
export interface Wanted {
  readonly resource: Resource;
  readonly object: Manifest;
}

/** What stands behind one ClusterOperator. */
export interface Operator {
  readonly name: string;
  /** All that it may ask of the API server, besides reading the ClusterVersion and writing its own ClusterOperator. */
  readonly permissions: readonly Permission[];
  /** Part of the release: the cluster-version operator creates these and undoes changes to them. */
  readonly manifests: readonly Wanted[];
  readonly controllers: readonly Controller[];
  readonly checks: readonly [Check, ...Check[]];
}

const FINE: Finding = { status: false, reason: 'AsExpected' };

export function working(reason: string, message?: string): Assessment {
  return { available: { status: true, reason, message }, progressing: FINE, degraded: FINE };
}

/** Unavailable at once, and Degraded if that lasts. */
export function broken(reason: string, message: string): Assessment {
  return {
    available: { status: false, reason, message },
    progressing: FINE,
    degraded: { status: true, reason, message },
  };
}
