// One run's text in the index. The file is, in 32-bit words where it is not JSON:
//   FORMAT, the checksum of the head, and the lengths in bytes of the table and the notes
//   the head: a table (each passage's length, checksum, signature length and signature), then the notes
//   the passages
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import type { Extract, Passage, RunText } from './passages.ts';
import type { Problem } from './runs.ts';
import { mayHold, signatureOf } from './signature.ts';
import type { Stamp } from './stamps.ts';

/** Change it with the layout, the signatures, or what is extracted from a run or kept as an answer. */
export const FORMAT = 0x534c_0002;
const PREFIX_BYTES = 16;
const ROW_WORDS = 3;

interface Notes {
  readonly stamps: readonly Stamp[];
  readonly problems: readonly Problem[];
}

function bytesOf(words: Int32Array): Buffer {
  return Buffer.from(words.buffer, words.byteOffset, words.byteLength);
}

function checksum(bytes: Buffer): number {
  return crc32(bytes) | 0;
}

export function encodeIndexFile({ passages, problems }: RunText, stamps: readonly Stamp[]): Buffer {
  const bodies: Buffer[] = [];
  const rows = passages.flatMap((passage) => {
    const body = Buffer.from(JSON.stringify(passage));
    const signature = signatureOf(passage.lines.slice(passage.start, passage.end));
    bodies.push(body);
    return [Int32Array.of(body.length, checksum(body), signature.length), signature];
  });
  const notes = Buffer.from(JSON.stringify({ stamps, problems } satisfies Notes));
  const head = Buffer.concat([...rows.map(bytesOf), notes]);
  const prefix = Int32Array.of(FORMAT, checksum(head), head.length - notes.length, notes.length);
  return Buffer.concat([bytesOf(prefix), head, ...bodies]);
}

function readAt(fd: number, position: number, length: number, sum?: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  if (readSync(fd, bytes, 0, length, position) < length) throw new Error('the index file is cut short');
  if (sum !== undefined && checksum(bytes) !== sum) throw new Error('the index file is damaged');
  return bytes;
}

function wordsOf(bytes: Buffer, length: number): Int32Array {
  return new Int32Array(bytes.buffer, bytes.byteOffset, length / 4);
}

/**
 * Reads the passages that may hold all the hashes of one of the alternatives.
 * Throws if the file is missing or damaged, or if one of its stamps is no longer current.
 */
export function readIndexFile(
  path: string,
  alternatives: readonly (readonly number[])[],
  isCurrent: (stamp: Stamp) => boolean,
): Extract {
  const fd = openSync(path, 'r');
  try {
    const [format, sum, tableBytes = 0, notesBytes = 0] = wordsOf(readAt(fd, 0, PREFIX_BYTES), PREFIX_BYTES);
    let position = PREFIX_BYTES + tableBytes + notesBytes;
    // Asking for the size costs as much as a read, and is only needed to refuse a wild length.
    if (format !== FORMAT || (position > 2 ** 20 && position > fstatSync(fd).size)) throw new Error('not an index');
    const head = readAt(fd, PREFIX_BYTES, tableBytes + notesBytes, sum);
    const { stamps, problems } = JSON.parse(head.toString('utf8', tableBytes)) as Notes;
    if (!stamps.every(isCurrent)) throw new Error('the run has changed');
    const table = wordsOf(head, tableBytes);
    const passages: Passage[] = [];
    for (let row = 0; row < table.length; ) {
      const length = table[row] ?? 0;
      const words = table[row + 2] ?? 0;
      if (alternatives.some((hashes) => mayHold(table, row + ROW_WORDS, words, hashes)))
        passages.push(JSON.parse(readAt(fd, position, length, table[row + 1]).toString()) as Passage);
      position += length;
      row += ROW_WORDS + words;
    }
    return { passages, problems, stamps };
  } finally {
    closeSync(fd);
  }
}
