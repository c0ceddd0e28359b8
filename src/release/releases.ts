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

const RELEASES = [
  { version: '1.33.4', revision: 1 },
  { version: '1.34.3', revision: 1 },
] as const;

/** Takes the version with or without the `v` that Kubernetes prints before it. */
export function findRelease(version: string): Release {
  const found = RELEASES.find((release) => release.version === version.replace(/^v/, ''));
  if (!found) {
    const known = RELEASES.map((release) => release.version).join(', ');
    throw new SlipwayError('UnknownRelease', `there is no release ${JSON.stringify(version)}; there are ${known}`, {
      exit: Exit.usage,
      remedy: `Name one of them with --release, or leave it out for ${DEFAULT_RELEASE}.`,
    });
  }
  return { ...found, image: `${RELEASE_IMAGE_PREFIX}${found.version}-${found.revision}` };
}
