// A host always starts the Slipway that it was made with, which hands over to a later revision if the host has one.
// So no file of a working agent is ever replaced, and a revision that cannot start is left behind by the one that can.
import { join } from 'node:path';
import { InRelease, releaseFolder } from '../../release/folder.ts';
import { REVISION } from '../../release/releases.ts';
import { writeJson } from '../../system/files.ts';
import { HostPath } from '../agent/layout.ts';
import { readReleaseState } from './release-state.ts';

/** How often code on trial may be started without getting as far as reporting to the cluster. */
export const TRIAL_STARTS = 3;

/** The entry file of the later Slipway that this host's agent is to be, if there is one. */
export async function laterAgent(): Promise<string | undefined> {
  const { moved, trial } = await readReleaseState(HostPath.releaseState);
  const isOnTrial = trial && trial.release.revision > REVISION && trial.starts < TRIAL_STARTS;
  if (isOnTrial) await writeJson(HostPath.releaseState, { moved, trial: { ...trial, starts: trial.starts + 1 } });
  const release = isOnTrial ? trial.release : moved.slipway;
  return release && release.revision > REVISION
    ? join(releaseFolder(HostPath.releases, release), InRelease.entry)
    : undefined;
}
