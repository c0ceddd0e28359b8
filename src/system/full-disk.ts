import { statfs } from 'node:fs/promises';
import { Exit, SlipwayError } from './errors.ts';
import { unlessMissing } from './files.ts';

/** With more than this, whatever fails for lack of room can still say so in its log. */
const LAST_BYTES = 2 ** 20;

/** The error to give if the disk that holds `path` is full. Nothing that runs on it can leave word of that. */
export async function fullDisk(path: string): Promise<SlipwayError | undefined> {
  const disk = await unlessMissing(statfs(path));
  // A file system that has no size reports no blocks, and root may use the reserve.
  if (!disk?.blocks || disk.bsize * (process.geteuid?.() === 0 ? disk.bfree : disk.bavail) >= LAST_BYTES)
    return undefined;
  return new SlipwayError('DiskFull', `no space left on device: the disk that holds ${path} is full`, {
    exit: Exit.infrastructure,
    remedy: 'Free some space there, and run the command again. A cluster that is running recovers by itself.',
  });
}
