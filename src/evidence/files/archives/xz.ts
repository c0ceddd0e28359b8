import xz from 'xz-decompress';
import { SlipwayError } from '../../../system/errors.ts';

/** The library runs one stream at a time, so a second one inside the first would wait for ever. */
export async function* unxz(packed: AsyncIterator<Buffer>): AsyncGenerator<Buffer> {
  const input = new ReadableStream<Uint8Array>(
    {
      async pull(controller): Promise<void> {
        const { done, value } = await packed.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
    },
    { highWaterMark: 0 },
  );
  try {
    for await (const chunk of new xz.XzReadableStream(input)) {
      yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    }
  } catch (cause) {
    throw cause instanceof SlipwayError ? cause : new Error('it is cut short or damaged', { cause });
  }
}
