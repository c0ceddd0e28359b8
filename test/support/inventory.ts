import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { scratch } from './cli.ts';

/** Writes the files, given by relative path, into a folder that lasts for the test. */
export function folderOf(files) {
  const folder = scratch();
  for (const [path, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export function inventoryFile(text, name = 'hosts') {
  return join(folderOf({ [name]: text }), name);
}

/** What the real `ansible-inventory --list` prints, or undefined if it cannot parse a source. It contacts no host. */
export async function ansibleListing(...sources) {
  const home = scratch();
  const { stdout, stderr, exitCode, shortMessage } = await execa(
    'ansible-inventory',
    ['--list', ...sources.flatMap((source) => ['-i', source])],
    {
      cwd: home,
      reject: false,
      stdin: 'ignore',
      extendEnv: false,
      env: {
        PATH: process.env.PATH,
        HOME: home,
        LC_ALL: 'C.UTF-8',
        ANSIBLE_INVENTORY_ENABLED: 'yaml,ini',
        ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: 'true',
      },
    },
  );
  if (exitCode === 0) return JSON.parse(stdout);
  if (/Completely failed to parse/.test(stderr)) return undefined;
  throw new Error(`${shortMessage}\n${stderr}\nThis suite needs the Debian package ansible-core.`);
}
