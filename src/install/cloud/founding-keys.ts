import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { FOUNDING_PORT } from '../../providers/cloud/user-data.ts';
import type { SshTarget } from '../../providers/ssh/shell.ts';
import { writePrivate } from '../../system/files.ts';

const ALIAS = 'first-master';

/** The ssh keys by which the installer and the first master know each other, and how to reach that with them. */
export interface FoundingKeys {
  readonly hostKey: string;
  readonly installerKey: string;
  readonly target: SshTarget;
}

/** They are in the user data of a host that may exist already, so they are made once, and whole or not at all. */
export async function foundingKeys(folder: string, host: string): Promise<FoundingKeys> {
  if (!existsSync(folder)) {
    const partial = `${folder}.partial`;
    await rm(partial, { recursive: true, force: true });
    await mkdir(partial, { mode: 0o700 });
    for (const name of ['host', 'installer'])
      await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', name, '-f', join(partial, name)]);
    await writePrivate(join(partial, 'known_hosts'), `${ALIAS} ${await readFile(join(partial, 'host.pub'), 'utf8')}`);
    await rename(partial, folder);
  }
  // ssh expands a percent sign in a file's name.
  const path = (name: string): string => JSON.stringify(join(folder, name).replaceAll('%', '%%'));
  const options = [
    `IdentityFile=${path('installer')}`,
    `UserKnownHostsFile=${path('known_hosts')}`,
    `HostKeyAlias=${ALIAS}`,
    'IdentitiesOnly=yes',
    'ConnectTimeout=3',
  ];
  return {
    hostKey: await readFile(join(folder, 'host'), 'utf8'),
    installerKey: await readFile(join(folder, 'installer.pub'), 'utf8'),
    target: {
      host,
      port: FOUNDING_PORT,
      user: 'root',
      sudo: false,
      args: ['-F', 'none', ...options.flatMap((option) => ['-o', option])],
    },
  };
}
