// Finds one value in a bbolt file, which is what etcd keeps its data in. Numbers are those of a little-endian machine.
import type { FileHandle } from 'node:fs/promises';

const MAGIC = 0xed0cdaed;
/** Pages, their elements and buckets each begin with this many bytes. */
const HEADER = 16;
const BRANCH_PAGE = 1;

/** A stretch of the file. */
export interface Span {
  readonly at: number;
  readonly length: number;
}

export async function readSpan(file: FileHandle, { at, length }: Span): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, at);
  if (bytesRead < length) throw new Error('the database is cut short');
  return buffer;
}

/** Of the two meta pages, the one with the later transaction is in force. */
async function readMeta(file: FileHandle): Promise<{ pageSize: number; root: number }> {
  const first = await readSpan(file, { at: HEADER, length: 56 });
  if (first.readUInt32LE(0) !== MAGIC) throw new Error('it is not an etcd database');
  const pageSize = first.readUInt32LE(8);
  const second = await readSpan(file, { at: pageSize + HEADER, length: 56 });
  const meta = second.readBigUInt64LE(48) > first.readBigUInt64LE(48) ? second : first;
  return { pageSize, root: Number(meta.readBigUInt64LE(16)) * pageSize };
}

/** Looks the key up in the tree whose top page starts at `page`. */
async function lookUp(file: FileHandle, pageSize: number, page: number, key: string): Promise<Span | undefined> {
  const header = await readSpan(file, { at: page, length: HEADER });
  const isBranch = (header.readUInt16LE(8) & BRANCH_PAGE) !== 0;
  for (let index = header.readUInt16LE(10) - 1; index >= 0; index--) {
    const at = page + HEADER * (index + 1);
    const element = await readSpan(file, { at, length: HEADER });
    // A leaf's element starts with its flags, and a branch's has none.
    const skip = isBranch ? 0 : 4;
    const name = { at: at + element.readUInt32LE(skip), length: element.readUInt32LE(skip + 4) };
    const order = Buffer.compare(await readSpan(file, name), Buffer.from(key));
    if (order > 0) continue;
    if (isBranch) return lookUp(file, pageSize, Number(element.readBigUInt64LE(8)) * pageSize, key);
    return order === 0 ? { at: name.at + name.length, length: element.readUInt32LE(12) } : undefined;
  }
  return undefined;
}

export async function findValue(file: FileHandle, bucket: string, key: string): Promise<Span | undefined> {
  const { pageSize, root } = await readMeta(file);
  const found = await lookUp(file, pageSize, root, bucket);
  if (!found) return undefined;
  const page = Number((await readSpan(file, { at: found.at, length: HEADER })).readBigUInt64LE(0));
  // A small bucket has no page of its own, and lies right behind its header.
  return lookUp(file, pageSize, page === 0 ? found.at + HEADER : page * pageSize, key);
}
