// Tells whether a file or folder has changed, without reading it.
import { statSync } from 'node:fs';
import { SECOND } from '../../system/duration.ts';

/** The inode's change time moves with every write, even where a copying tool puts the modification time back. */
export type Stamp = readonly [path: string, changed: number, modified: number, size: number, inode: number];

export function stampOf(folder: string, path: string): Stamp {
  const stats = statSync(`${folder}/${path}`, { throwIfNoEntry: false });
  return stats ? [path, stats.ctimeMs, stats.mtimeMs, stats.size, stats.ino] : [path, 0, 0, 0, 0];
}

export function isCurrent(folder: string, stamp: Stamp): boolean {
  return stampOf(folder, stamp[0]).every((value, index) => value === stamp[index]);
}

/** File clocks tick coarsely, some in whole seconds: a second change within one tick would leave the same stamp. */
export function isSettled([, changed]: Stamp, takenAt: number): boolean {
  return takenAt - changed > (changed % SECOND === 0 ? 2 * SECOND : 20);
}
