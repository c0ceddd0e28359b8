import { dirname } from 'node:path';
import { obtainBinaries } from '../../release/binaries.ts';
import { writeRelease } from '../../release/folder.ts';
import type { Release } from '../../release/releases.ts';
import type { Log } from '../../system/log.ts';
import { entryFile } from '../../system/self.ts';
import { builtInImages } from '../images/built-in.ts';

export interface Assembly {
  readonly binDir?: string;
  /** They need more programs than simulated ones, and images. */
  readonly realNodes: boolean;
  readonly log: Log;
  readonly signal: AbortSignal;
}

/** Makes the folder of a release from its binaries and this very program. */
export async function assembleRelease(shelf: string, release: Release, options: Assembly): Promise<void> {
  const [{ dir: binDir }, images] = await Promise.all([
    obtainBinaries(release, options),
    options.realNodes ? builtInImages(release.version, true) : [],
  ]);
  await writeRelease(shelf, release, { binDir, appDir: dirname(entryFile()), images }, options.signal);
}
