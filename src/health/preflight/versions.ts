export interface Version {
  readonly text: string;
  readonly major: number;
  readonly minor: number;
  /** Absent where only a minor version is named, as in `4.16`. */
  readonly patch?: number;
  /** A suffix such as `rc.2`, or nothing. */
  readonly prerelease: string;
}

export function parseVersion(given: string): Version | undefined {
  const match = /^v?((\d{1,9})\.(\d{1,9})(?:\.(\d{1,9})(?:-([\w.-]{1,100}))?(?:\+[\w.-]{1,100})?)?)$/.exec(given);
  if (!match) return undefined;
  const [, text = '', major, minor, patch, suffix] = match;
  return {
    text,
    major: Number(major),
    minor: Number(minor),
    patch: patch === undefined ? undefined : Number(patch),
    prerelease: suffix ?? '',
  };
}

export function sameMinor(a: Version, b: Version): boolean {
  return a.major === b.major && a.minor === b.minor;
}

/** A prerelease comes before its release. A version without a patch equals every patch of its minor. */
export function compareVersions(a: Version, b: Version): number {
  const byMinor = a.major - b.major || a.minor - b.minor;
  if (byMinor || a.patch === undefined || b.patch === undefined) return byMinor;
  const [first, second] = [a.prerelease, b.prerelease];
  return a.patch - b.patch || Number(!first) - Number(!second) || first.localeCompare(second, 'en', { numeric: true });
}
