import type { Taint } from './core.ts';
import type { KubeObject } from './meta.ts';
import { Label } from './names.ts';

/** Keeps ordinary pods off the masters, unless Scheduler `cluster` says `mastersSchedulable`. */
export const MASTER_TAINT: Taint = { key: Label.master, effect: 'NoSchedule' };

/** A Machine's role: `master`, `worker`, or one that the user made up, such as `infra`. */
export function roleOf(machine: KubeObject): string {
  return machine.metadata.labels?.[Label.machineRole] ?? 'worker';
}

export function isMasterNode({ metadata: { labels = {} } }: KubeObject): boolean {
  return Label.master in labels || Label.controlPlane in labels;
}
