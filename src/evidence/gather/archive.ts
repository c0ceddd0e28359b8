import { open, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { Header } from 'tar/header';
import { Pax } from 'tar/pax';
import { hasCode, messageOf, SlipwayError } from '../../system/errors.ts';

export interface GatheredFile {
  readonly path: string;
  readonly content: string;
}

const BLOCK = 512;

/** Writes a new .tar.gz that only its owner can read, a file at a time. If it fails, it leaves nothing behind. */
export async function writeArchive(destination: string, files: AsyncIterable<GatheredFile>): Promise<void> {
  const file = await open(destination, 'wx', 0o600).catch((cause: unknown) => {
    const reason = hasCode(cause, 'EEXIST') ? 'it exists already' : messageOf(cause);
    throw new SlipwayError('CannotWrite', `cannot write ${destination}: ${reason}`, {
      remedy: 'Name another file with --dest.',
      cause,
    });
  });
  try {
    await pipeline(tarBlocks(files), createGzip(), file.createWriteStream());
  } catch (error) {
    await rm(destination, { force: true });
    throw error;
  }
}

async function* tarBlocks(files: AsyncIterable<GatheredFile>): AsyncGenerator<Buffer> {
  for await (const { path, content } of files) {
    const body = Buffer.from(content);
    const block = Buffer.alloc(BLOCK);
    const header = new Header({ path, type: 'File', mode: 0o600, size: body.length, mtime: new Date() });
    const needsPax = header.encode(block);
    if (needsPax) yield new Pax({ path }).encode();
    yield Buffer.concat([block, body], BLOCK + Math.ceil(body.length / BLOCK) * BLOCK);
  }
  yield Buffer.alloc(2 * BLOCK);
}
