import { Header, type HeaderData } from 'tar/header';
import { Pax } from 'tar/pax';
import { MIB } from '../limits.ts';
import { type ArchiveEntry, type ByteReader, cutShort } from './byte-reader.ts';

const BLOCK = 512;
const FILES = new Set(['File', 'OldFile', 'ContiguousFile']);
const EXTENSIONS = new Set(['ExtendedHeader', 'NextFileHasLongPath']);

/** The regular files of a tar stream. After a damaged header it goes on at the next good one, and throws at the end. */
export async function* tarEntries(bytes: ByteReader): AsyncGenerator<ArchiveEntry> {
  let extension: HeaderData | undefined;
  let closed = false;
  let damaged = false;
  while (!(await bytes.atEnd())) {
    const header = decode(await bytes.read(BLOCK), extension);
    closed = header?.nullBlock ?? false;
    if (!header?.cksumValid) {
      damaged ||= !closed;
      extension = undefined;
      continue;
    }
    const { type, path = '', size = 0 } = header;
    const end = bytes.position + size;
    if (EXTENSIONS.has(type) && size <= MIB) {
      const text = (await bytes.read(size)).toString();
      extension = type === 'ExtendedHeader' ? Pax.parse(text, extension) : { path: text.split('\0', 1)[0] };
    } else {
      extension = undefined;
      if (FILES.has(type)) yield { path, content: bytes.until(end) };
    }
    await bytes.skipTo(Math.ceil(end / BLOCK) * BLOCK);
  }
  if (damaged) throw new Error('some of its entries are damaged');
  if (!closed) throw cutShort();
}

function decode(block: Buffer, extension: HeaderData | undefined): Header | undefined {
  try {
    return new Header(block, 0, extension);
  } catch {
    // Its numbers are no numbers, which is damage like a wrong checksum.
    return undefined;
  }
}
