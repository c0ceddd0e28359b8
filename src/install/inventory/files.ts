import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { hasCode, messageOf } from '../../system/errors.ts';
import { listFolder } from '../../system/files.ts';
import { MAX_DEPTH, MAX_FILE_BYTES } from './limits.ts';
import { badInventory } from './values.ts';

function unreadable(file: string): (error: unknown) => never {
  return (error) => {
    throw badInventory({ file }, hasCode(error, 'ENOENT') ? 'no such file or directory' : messageOf(error));
  };
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(unreadable(path))).isDirectory();
}

/** The file at `path`, or the files under the folder there, in the order of their names. */
export async function filesAt(path: string, wanted: (name: string) => boolean, depth = 0): Promise<string[]> {
  if (!(await isFolder(path))) return [path];
  if (depth > MAX_DEPTH) throw badInventory({ file: path }, `folders are nested more than ${MAX_DEPTH} deep`);
  const files: string[] = [];
  for (const name of (await listFolder(path).catch(unreadable(path))).filter(wanted)) {
    files.push(...(await filesAt(join(path, name), wanted, depth + 1)));
  }
  return files;
}

/** The text of a file or pipe, with every line ending in a line feed. */
export async function readSource(file: string): Promise<string> {
  const stream = createReadStream(file, { end: MAX_FILE_BYTES });
  const text = await textOf(stream).catch(unreadable(file));
  if (stream.bytesRead > MAX_FILE_BYTES) throw badInventory({ file }, `the file is over ${MAX_FILE_BYTES >> 20} MiB`);
  if (text.includes('\0')) throw badInventory({ file }, 'the file is not UTF-8 text; save it as UTF-8');
  if (text.startsWith('$ANSIBLE_VAULT;')) {
    throw badInventory({ file, line: 1 }, 'the file is encrypted with Ansible Vault, which Slipway does not decrypt');
  }
  const lines = text.split(/\r\n?|\n/);
  const damaged = lines.findIndex((line) => line.includes('\uFFFD') && !/^\s*[#;]/.test(line));
  if (damaged >= 0) throw badInventory({ file, line: damaged + 1 }, 'the line is not UTF-8 text; save it as UTF-8');
  return lines.join('\n');
}
