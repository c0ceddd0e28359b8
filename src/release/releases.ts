import { RELEASE_IMAGE_PREFIX } from '../api/names.ts';
import { Exit, SlipwayError } from '../system/errors.ts';

export interface Release {
  /** The Kubernetes version, which the release is named for. */
  readonly version: string;
  /** Counts changes to Slipway's own parts, so that they can roll out under the same Kubernetes. */
  readonly revision: number;
  /** What ClusterVersion shows as the release's image. */
  readonly image: string;
}

export const DEFAULT_RELEASE = '1.34.3';
/** Oldest first. */
export const VERSIONS = ['1.33.4', DEFAULT_RELEASE];
/** The revision of this code. The build fixes the variable, so the environment of a run has no say. */
export const REVISION = Number(process.env.SLIPWAY_REVISION ?? 2);

export function releaseOf(version: string, revision: number): Release {
  return { version, revision, image: `${RELEASE_IMAGE_PREFIX}${version}-${revision}` };
}

/** Such as `1.34.3-1`. */
export function nameOf({ version, revision }: Release): string {
  return `${version}-${revision}`;
}

/** Reads a name or an image. The release may be a later Slipway's, which this one does not know. */
export function parseRelease(text: string | undefined): Release | undefined {
  const [, version, revision] =
    /^(\d+\.\d+\.\d+)-([1-9]\d{0,8})$/.exec(text?.replace(RELEASE_IMAGE_PREFIX, '') ?? '') ?? [];
  return version === undefined ? undefined : releaseOf(version, Number(revision));
}

/** Orders two versions, or two revisions. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [a.split('.').map(Number), b.split('.').map(Number)];
  return left.map((number, index) => number - (right[index] ?? 0)).find(Boolean) ?? 0;
}

/** Takes the version with or without the `v` that Kubernetes prints before it. */
export function findRelease(version: string): Release {
  const found = VERSIONS.find((known) => known === version.replace(/^v/, ''));
  if (!found) {
    const message = `there is no release ${JSON.stringify(version)}; there are ${VERSIONS.join(', ')}`;
    throw new SlipwayError('UnknownRelease', message, {
      exit: Exit.usage,
      remedy: `Name one of them. The newest is ${DEFAULT_RELEASE}.`,
    });
  }
  return releaseOf(found, REVISION);
}
