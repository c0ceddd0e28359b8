import { once } from 'node:events';
import { createGunzip, createInflateRaw } from 'node:zlib';
import { hasCode } from '../../../system/errors.ts';
import { cutShort } from './byte-reader.ts';

/** Deflate expands at most 1,032 times, so this bounds what one write can produce. */
const SLICE = 32 * 1024;

/** Unlike a pipeline, which drops its buffers on an error, this yields every byte before a cut and then throws. */
export async function* inflate(format: 'gzip' | 'raw', packed: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const engine = format === 'gzip' ? createGunzip({ chunkSize: 256 * 1024 }) : createInflateRaw();
  const output: Buffer[] = [];
  engine.on('data', (chunk: Buffer) => output.push(chunk));
  const ended = once(engine, 'end').catch(() => undefined);
  try {
    for await (const chunk of packed) {
      for (let at = 0; at < chunk.length && !engine.destroyed; at += SLICE) {
        await Promise.race([ended, new Promise((done) => engine.write(chunk.subarray(at, at + SLICE), done))]);
        yield* output.splice(0);
      }
      if (engine.errored) break;
    }
    engine.end();
    await ended;
    yield* output;
    if (hasCode(engine.errored, 'Z_BUF_ERROR')) throw cutShort();
    if (engine.errored) throw new Error(`it is damaged (${engine.errored.message})`);
  } finally {
    engine.destroy();
  }
}
