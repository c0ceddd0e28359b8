import { closeSync, type Dirent, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import { Exit, hasCode, messageOf, SlipwayError } from '../../system/errors.ts';
import { type ArchiveEntry, ByteReader, type Chunks } from './archives/byte-reader.ts';
import { inMib, Limits } from './limits.ts';

export interface Place {
  /** As the user knows it: the path that was given, and the way on through folders and archives. */
  readonly name: string;
  /** The whole path with forward slashes, less the `.gz` or `.xz` that has been undone. */
  readonly path: string;
  /** The end of `path`, from the last part of what was given. It is absent for a file that was itself given. */
  readonly within?: string;
}

export interface Visitor {
  /** Whether to look into a folder, archive or file that was found on the way. */
  wants(place: Place, isFolder: boolean): boolean;
  file(place: Place, content: ByteReader): Promise<void>;
  lost(place: Place, reason: string): void;
}

type Layer = 'gzip' | 'xz' | 'zip' | 'tar';

const SIGNATURES: readonly (readonly [format: Layer | 'bzip2' | 'zstd' | '7z' | 'rar', at: number, bytes: string])[] = [
  ['gzip', 0, '\x1f\x8b'],
  ['xz', 0, '\xfd7zXZ\0'],
  ['zip', 0, 'PK\x03\x04'],
  ['tar', 257, 'ustar\0'],
  ['tar', 257, 'ustar  \0'],
  ['bzip2', 4, '1AY&SY'],
  ['zstd', 0, '\x28\xb5\x2f\xfd'],
  ['7z', 0, '7z\xbc\xaf'],
  ['rar', 0, 'Rar!\x1a'],
];
const CHUNK = 64 * 1024;

/** Shows the visitor each file under a path (`-` is standard input), through any archives, without unpacking to disk. */
export async function walk(given: string, visitor: Visitor): Promise<void> {
  const walker = new Walker(visitor);
  if (given === '-') return walker.open({ name: 'stdin', path: 'stdin' }, process.stdin);
  const place = { name: given, path: resolve(given).replaceAll(sep, '/') };
  // What was given may be a link or a pipe, as with `<(oc get ...)`. What is only found may not.
  return isFolder(given) ? walker.folder(place) : walker.open(place, chunksOf(given));
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (cause) {
    const reason = hasCode(cause, 'ENOENT') ? 'there is no such file or folder' : messageOf(cause);
    throw new SlipwayError('UnreadableInput', `cannot read ${path}: ${reason}`, { exit: Exit.usage, cause });
  }
}

/** Reads synchronously, which for thousands of small files is several times faster. */
function* chunksOf(path: string): Generator<Buffer> {
  const file = openSync(path, 'r');
  try {
    for (;;) {
      const buffer = Buffer.allocUnsafe(CHUNK);
      const length = readSync(file, buffer);
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(file);
  }
}

function inside(parent: Place, entry: string): Place {
  const tail = entry.replace(/^(\.?\/)+/, '');
  return {
    name: `${parent.name.replace(/\/$/, '')}/${tail}`,
    path: `${parent.path}/${tail}`,
    within: `${parent.within ?? basename(parent.path)}/${tail}`,
  };
}

function decompressed({ name, path, within }: Place): Place {
  const suffix = /\.(gz|xz)$/i;
  return { name, path: path.replace(suffix, ''), within: within?.replace(suffix, '') };
}

function refused({ name }: Place, reason: string): SlipwayError {
  return new SlipwayError('InputRefused', `${name} is refused: ${reason}`, {
    remedy: 'If you trust it, unpack it yourself and name the folders that matter.',
  });
}

class Walker {
  readonly #visitor: Visitor;
  #files = 0;
  #packed = 0;
  #unpacked = 0;

  constructor(visitor: Visitor) {
    this.#visitor = visitor;
  }

  folder(place: Place): Promise<void> {
    return this.#unlessLost(place, async () => {
      const entries = readdirSync(place.name, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
      for (const entry of entries) await this.#folderEntry(place, entry);
    });
  }

  async #folderEntry(parent: Place, entry: Dirent): Promise<void> {
    const place = inside(parent, entry.name);
    if (!this.#wants(place, entry.isDirectory())) return;
    if (entry.isDirectory()) await this.folder(place);
    else if (entry.isFile()) await this.open(place, chunksOf(join(parent.name, entry.name)));
    else if (entry.isSymbolicLink()) this.#visitor.lost(place, 'it is a link, which is followed only when named');
  }

  async open(place: Place, content: Chunks, layers: readonly Layer[] = []): Promise<void> {
    const bytes = new ByteReader(content);
    try {
      await this.#unlessLost(place, () => this.#unwrap(place, bytes, layers));
    } finally {
      await bytes.close();
    }
  }

  async #unwrap(place: Place, bytes: ByteReader, outer: readonly Layer[]): Promise<void> {
    const head = (await bytes.peek(265)).toString('latin1', 0, 265);
    const format = SIGNATURES.find(([, at, signature]) => head.startsWith(signature, at))?.[0];
    if (format === undefined) return this.#visitor.file(place, bytes);
    if (outer.length === Limits.archiveLayers) {
      throw refused(place, `it has more than ${Limits.archiveLayers} layers of archives`);
    }
    const packed = outer.length === 0 ? new ByteReader(this.#countPacked(bytes)) : bytes;
    switch (format) {
      case 'gzip': {
        const { inflate } = await import('./archives/deflate.ts');
        const content = this.#countUnpacked(place, inflate('gzip', packed.rest()));
        return this.open(decompressed(place), content, [...outer, format]);
      }
      case 'xz': {
        if (outer.includes('xz')) throw new Error('it is xz inside xz: unpack the outer one first');
        const { unxz } = await import('./archives/xz.ts');
        return this.open(decompressed(place), this.#countUnpacked(place, unxz(packed.rest())), [...outer, format]);
      }
      case 'zip':
        return this.#entries(place, (await import('./archives/zip.ts')).zipEntries(packed), [...outer, format]);
      case 'tar':
        return this.#entries(place, (await import('./archives/tar.ts')).tarEntries(packed), [...outer, format]);
      default:
        throw new Error(`it is packed with ${format}: unpack it first, or use tar, gzip, xz or zip`);
    }
  }

  async #entries(archive: Place, entries: AsyncIterable<ArchiveEntry>, layers: readonly Layer[]): Promise<void> {
    for await (const { path, content } of entries) {
      const place = inside(archive, path);
      if (!this.#wants(place, false)) continue;
      await this.open(place, layers.at(-1) === 'zip' ? this.#countUnpacked(archive, content) : content, layers);
    }
  }

  #wants(place: Place, folder: boolean): boolean {
    if (++this.#files > Limits.files) throw refused(place, `it comes after ${Limits.files} other files`);
    return this.#visitor.wants(place, folder);
  }

  async *#countPacked(bytes: ByteReader): AsyncGenerator<Buffer> {
    for await (const chunk of bytes.rest()) {
      this.#packed += chunk.length;
      yield chunk;
    }
  }

  /** Every layer counts against the outermost bytes, so nesting cannot multiply the allowance. */
  async *#countUnpacked(place: Place, content: Chunks): AsyncGenerator<Buffer> {
    for await (const chunk of content) {
      this.#unpacked += chunk.length;
      if (this.#unpacked > Math.max(Limits.unpackedFreely, Limits.unpackRatio * this.#packed)) {
        throw refused(place, `it unpacks to more than ${Limits.unpackRatio} times its size`);
      }
      if (this.#unpacked > Limits.unpackedBytes) {
        throw refused(place, `it unpacks to more than ${inMib(Limits.unpackedBytes)}`);
      }
      yield chunk;
    }
  }

  /** A broken file costs only itself. A refusal ends the walk. */
  async #unlessLost(place: Place, reading: () => Promise<void>): Promise<void> {
    try {
      await reading();
    } catch (error) {
      if (error instanceof SlipwayError) throw error;
      this.#visitor.lost(place, messageOf(error));
    }
  }
}
