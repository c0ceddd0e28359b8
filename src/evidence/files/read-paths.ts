import { SlipwayError } from '../../system/errors.ts';
import type { EvidenceSink } from '../sink.ts';
import { DIAGNOSED_KINDS } from '../wanted.ts';
import { FileReader } from './file-reader.ts';
import { walk } from './walk.ts';

const LOSSES_SHOWN = 20;

/**
 * Reads files, folders and archives; `-` is standard input. What is broken goes under `unchecked`. It throws for a
 * path that does not exist, for an archive past the limits, and where nothing at all could be read.
 */
export async function readPaths(paths: readonly string[], sink: EvidenceSink, kinds = DIAGNOSED_KINDS): Promise<void> {
  const losses: string[] = [];
  let found = false;
  for (const path of new Set(paths)) {
    const reader = new FileReader(sink, kinds);
    await walk(path, reader);
    reader.finish();
    found ||= reader.found;
    for (const loss of reader.losses) losses.push(loss);
  }
  const shown = losses.slice(0, LOSSES_SHOWN);
  if (losses.length > shown.length) shown.push(`${losses.length - shown.length} more broken files or objects`);
  if (!found && shown.length > 0)
    throw new SlipwayError('UnreadableInput', `nothing could be read: ${shown.join('; ')}`);
  for (const loss of shown) sink.unchecked(loss);
}
