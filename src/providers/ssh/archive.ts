import { access, constants, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { execa } from 'execa';
import { writePrivate } from '../../system/files.ts';

/** A tar archive that is made as it is read. It names no folder, so unpacking it changes none of a host's own. */
export interface Archive {
  readonly read: () => Readable;
  /** Writes it straight into another program's input. A host's third of a gigabyte then never passes through this process. */
  readonly feed: (stdin: Writable, signal: AbortSignal) => Promise<unknown>;
}

/** In blocks of 512 bytes, for both ends. The usual 20 would take 25 times the system calls. */
export const RECORD_SIZE = '--blocking-factor=512';
const CREATE = ['-c', '-f', '-', '--dereference', '--hard-dereference', RECORD_SIZE];
const AS_ROOT = ['--owner=0', '--group=0', '--numeric-owner', '--mode=go-w', '--mtime=@0'];

/** Hands `use` an archive of the given files and texts, by their paths on the host. */
export async function withArchive<T>(
  scratch: string,
  files: ReadonlyMap<string, string>,
  texts: Readonly<Record<string, string>>,
  use: (archive: Archive) => Promise<T>,
): Promise<T> {
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const stage = await mkdtemp(join(scratch, 'archive-'));
  try {
    for (const [path, source] of files) {
      // tar would leave it out, and complain only once the host had taken the rest for the whole.
      await access(source, constants.R_OK);
      await mkdir(dirname(join(stage, path)), { recursive: true });
      await symlink(source, join(stage, path));
    }
    for (const [path, text] of Object.entries(texts)) await writePrivate(join(stage, path), text);
    const input = [...Object.keys(texts), ...files.keys()].map((path) => `${path.slice(1)}\0`).join('');
    const args = [...CREATE, ...AS_ROOT, '--null', '--files-from=-'];
    const tar = execa({ cwd: stage, input, env: { TAR_OPTIONS: '' }, buffer: { stdout: false } });
    return await use({
      read: () => tar('tar', args).readable(),
      feed: (stdout, cancelSignal) => tar('tar', args, { stdout, cancelSignal }),
    });
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}
