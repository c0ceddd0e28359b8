// Tells whether a file or folder has changed, without reading it.
import { type Stats, statSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { SECOND } from '../../system/duration.ts';

/** One small number for each path, since a search reads tens of thousands of them. */
export type Stamp = readonly [path: string, checksum: number];

const fields = new Float64Array(4);

function statsOf(folder: string, path: string): Stats | undefined {
  return statSync(`${folder}/${path}`, { throwIfNoEntry: false });
}

/** The inode's change time moves with every write, even where a copying tool puts the modification time back. */
function checksumOf(stats: Stats | undefined): number {
  if (!stats) return 0;
  fields.set([stats.ctimeMs, stats.mtimeMs, stats.size, stats.ino]);
  return crc32(fields) | 0;
}

/**
 * There is none for what has only just changed. File clocks tick coarsely, some in whole seconds, and a second change
 * within one tick would leave the same stamp.
 */
export function stampOf(folder: string, path: string): Stamp | undefined {
  const [now, stats] = [Date.now(), statsOf(folder, path)];
  const changed = stats?.ctimeMs ?? 0;
  return now - changed > (changed % SECOND === 0 ? 2 * SECOND : 20) ? [path, checksumOf(stats)] : undefined;
}

export function isCurrent(folder: string, stamp: Stamp): boolean {
  return checksumOf(statsOf(folder, stamp[0])) === stamp[1];
}
