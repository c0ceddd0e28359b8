export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

export function cutShort(): Error {
  return new Error('it is cut short');
}

/** Reads a stream of chunks by length, with look-ahead. Once the stream has failed, every read past that point fails. */
export class ByteReader {
  /** How many bytes have been consumed. */
  position = 0;
  readonly #source: AsyncIterator<Buffer> | Iterator<Buffer>;
  #ahead: Buffer = Buffer.alloc(0);
  #failure: unknown;

  constructor(chunks: Chunks) {
    this.#source = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  }

  /** At least `length` bytes without consuming them, or all that is left before the end or a failure. */
  async peek(length: number): Promise<Buffer> {
    try {
      while (this.#ahead.length < length && this.#failure === undefined) {
        const { done, value } = await this.#source.next();
        if (done) break;
        this.#ahead = this.#ahead.length === 0 ? value : Buffer.concat([this.#ahead, value]);
      }
    } catch (error) {
      this.#failure = error;
    }
    return this.#ahead;
  }

  async atEnd(): Promise<boolean> {
    if ((await this.peek(1)).length > 0) return false;
    if (this.#failure !== undefined) throw this.#failure;
    return true;
  }

  /** Exactly `length` bytes. */
  async read(length: number): Promise<Buffer> {
    if ((await this.peek(length)).length < length) throw this.#failure ?? cutShort();
    return this.#consume(length);
  }

  /** The chunks up to a position, which the stream must reach. */
  async *until(position: number): AsyncGenerator<Buffer> {
    while (this.position < position) {
      if (await this.atEnd()) throw cutShort();
      yield this.#consume(position - this.position);
    }
  }

  async skipTo(position: number): Promise<void> {
    for await (const _ of this.until(position));
  }

  async *rest(): AsyncGenerator<Buffer> {
    while (!(await this.atEnd())) yield this.#consume(this.#ahead.length);
  }

  async close(): Promise<void> {
    await this.#source.return?.();
  }

  #consume(most: number): Buffer {
    const chunk = this.#ahead.subarray(0, most);
    this.#ahead = this.#ahead.subarray(chunk.length);
    this.position += chunk.length;
    return chunk;
  }
}

/** One file of an archive. Its content can be read only until the next entry is asked for. */
export interface ArchiveEntry {
  readonly path: string;
  readonly content: Chunks;
}
