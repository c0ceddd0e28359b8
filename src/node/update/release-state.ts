import { basename, dirname } from 'node:path';
import type { Part } from '../../api/node-updates.ts';
import { InRelease } from '../../release/folder.ts';
import { DNS_PROGRAM, NODE_PROGRAMS } from '../../release/programs.ts';
import type { Release } from '../../release/releases.ts';
import { readJson } from '../../system/files.ts';

/** The programs that change while their node is drained. */
export const WITH_KUBELET = [...NODE_PROGRAMS, DNS_PROGRAM];

/** Whether a worker needs the file with this path in a release folder. */
export function workersNeed(path: string): boolean {
  return dirname(path) === InRelease.programs
    ? WITH_KUBELET.includes(basename(path))
    : dirname(path) !== InRelease.images;
}

/** `kubelet` stands for all of those. */
export type Movable = Part | 'kubelet';

/** What a host remembers of its updates. A later Slipway must keep this readable for the earlier ones that start it. */
export interface ReleaseState {
  /** The release from whose folder each part runs. A part that is not here runs as the host was made. */
  readonly moved: Partial<Record<Movable, Release>>;
  /** Slipway's code that the agent is trying out. */
  readonly trial?: {
    readonly release: Release;
    /** The revision that the host had. */
    readonly from: number;
    readonly starts: number;
    /** Why it gave up, if it could say. */
    readonly failure?: string;
  };
}

export async function readReleaseState(stateFile: string): Promise<ReleaseState> {
  return (await readJson<ReleaseState>(stateFile)) ?? { moved: {} };
}
