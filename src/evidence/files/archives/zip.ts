// Zip libraries start from the index at the end of the file, which a cut archive lacks and a stream cannot reach.
// This reads the header before each entry instead. Offsets are those of PKWARE's APPNOTE, sections 4.3.7 and 4.3.9.
import { crc32 } from 'node:zlib';
import { type ArchiveEntry, type ByteReader, cutShort } from './byte-reader.ts';
import { inflate } from './deflate.ts';

const ENTRY = 0x04034b50;
const INDEX = 0x02014b50;
const DESCRIPTOR = Buffer.from('PK\x07\x08', 'latin1');
/** A descriptor's signature, checksum and the low half of its packed size. */
const DESCRIPTOR_HEAD = 12;
const Flag = { encrypted: 1, sizeFollows: 8 } as const;
const Method = { stored: 0, deflated: 8 } as const;

interface EntryHeader {
  readonly path: string;
  readonly flags: number;
  readonly method: number;
  readonly checksum: number;
  readonly packedSize: number;
}

export async function* zipEntries(bytes: ByteReader): AsyncGenerator<ArchiveEntry> {
  for (;;) {
    const signature = (await bytes.read(4)).readUInt32LE();
    if (signature === INDEX) return;
    if (signature !== ENTRY) throw new Error('it is damaged');
    const header = await readHeader(bytes);
    const start = bytes.position;
    const sizeFollows = (header.flags & Flag.sizeFollows) !== 0;
    const packed = (): AsyncIterable<Buffer> =>
      sizeFollows ? untilDescriptor(bytes, start) : bytes.until(start + header.packedSize);
    const checksum = async (): Promise<number> =>
      sizeFollows ? (await bytes.peek(DESCRIPTOR_HEAD)).readUInt32LE(4) : header.checksum;
    if (!header.path.endsWith('/')) yield { path: header.path, content: unpack(header, packed(), checksum) };
    for await (const _ of packed());
    if (sizeFollows) await skipDescriptor(bytes);
  }
}

async function readHeader(bytes: ByteReader): Promise<EntryHeader> {
  const fixed = await bytes.read(26);
  const name = await bytes.read(fixed.readUInt16LE(22));
  const extra = await bytes.read(fixed.readUInt16LE(24));
  const size = fixed.readUInt32LE(14);
  return {
    path: name.toString().replaceAll('\\', '/'),
    flags: fixed.readUInt16LE(2),
    method: fixed.readUInt16LE(4),
    checksum: fixed.readUInt32LE(10),
    packedSize: size === 0xffffffff ? zip64Size(extra) : size,
  };
}

function zip64Size(extra: Buffer): number {
  for (let at = 0; at + 20 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) === 1) return Number(extra.readBigUInt64LE(at + 12));
  }
  throw new Error('it is damaged');
}

async function* unpack(
  { flags, method }: EntryHeader,
  packed: AsyncIterable<Buffer>,
  expected: () => Promise<number>,
): AsyncGenerator<Buffer> {
  if (flags & Flag.encrypted) throw new Error('it is encrypted');
  if (method !== Method.stored && method !== Method.deflated) throw new Error(`it is packed with zip method ${method}`);
  let checksum = 0;
  for await (const chunk of method === Method.stored ? packed : inflate('raw', packed)) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== (await expected())) throw new Error('its checksum is wrong');
}

/** An entry of unknown size ends at the descriptor that states its distance from the entry's start. */
async function* untilDescriptor(bytes: ByteReader, start: number): AsyncGenerator<Buffer> {
  for (;;) {
    const ahead = await bytes.peek(DESCRIPTOR_HEAD);
    const last = ahead.length - DESCRIPTOR_HEAD;
    if (last < 0) throw cutShort();
    let at = ahead.indexOf(DESCRIPTOR);
    while (at >= 0 && at <= last && ahead.readUInt32LE(at + 8) !== (bytes.position + at - start) % 2 ** 32) {
      at = ahead.indexOf(DESCRIPTOR, at + 1);
    }
    const found = at >= 0 && at <= last;
    yield await bytes.read(found ? at : last + 1);
    if (found) return;
  }
}

/** A descriptor has 16 bytes, or 24 with 64-bit sizes. Only what follows it tells which. */
async function skipDescriptor(bytes: ByteReader): Promise<void> {
  await bytes.read(16);
  const ahead = await bytes.peek(4);
  if (ahead.length >= 4 && ![ENTRY, INDEX].includes(ahead.readUInt32LE())) await bytes.read(8);
}
