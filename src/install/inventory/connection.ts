import { homedir } from 'node:os';
import { type Form, type Settings, SWITCH, textOf } from './settings.ts';
import { shellWords } from './shell-words.ts';
import type { Sourced } from './values.ts';

/** How to reach a host with ssh. What is absent is left to the user's ssh configuration. */
export interface SshConnection {
  /** `ansible_host`, or else the host's name in the inventory. It never starts with a dash. */
  readonly host: Sourced<string>;
  readonly port?: Sourced<number>;
  readonly user?: Sourced<string>;
  readonly privateKeyFile?: Sourced<string>;
  /** Arguments for ssh, already split into words. */
  readonly commonArgs?: Sourced<readonly string[]>;
  readonly extraArgs?: Sourced<readonly string[]>;
  /** Whether to run commands through sudo. */
  readonly become?: Sourced<boolean>;
}

export const PASSWORD_VARIABLE = /^ansible_((ssh|become|sudo|su)_)?pass(word)?$/;

function matching(pattern: RegExp, expected: string): Form<string> {
  return { expected, read: (value) => pattern.exec(textOf(value) ?? '')?.[0] };
}

export const SSH_WORD = matching(/^[^\s\p{Cc}-][^\s\p{Cc}]*$/u, 'one word that does not start with "-"');

const PORT: Form<number> = {
  expected: 'a port from 1 to 65535',
  read(value) {
    const port = Number(/^\d+$/.exec(textOf(value) ?? '')?.[0]);
    return port >= 1 && port <= 65_535 ? port : undefined;
  },
};

const FILE: Form<string> = {
  expected: 'the path of a file',
  read: (value) => textOf(value)?.replace(/^~(?=\/)/, homedir) || undefined,
};

const ARGUMENTS: Form<string[]> = {
  expected: 'arguments for ssh, with every quote closed',
  read: (value) => (typeof value === 'string' ? shellWords(value) : undefined),
};

/** Where a host has both spellings of a variable, Ansible takes the one with `ssh` in it. */
export function readConnection(name: Sourced<string>, settings: Settings): SshConnection {
  settings.get(
    matching(/^(ansible\.builtin\.)?ssh$|^smart$/, 'ssh: Slipway has no other connection'),
    'ansible_connection',
  );
  settings.get(matching(/^(ansible\.builtin\.)?sudo$/, 'sudo: Slipway has no other method'), 'ansible_become_method');
  settings.get(matching(/^root$/, 'root, which an install needs'), 'ansible_become_user', 'ansible_sudo_user');
  return {
    host: settings.get(SSH_WORD, 'ansible_ssh_host', 'ansible_host') ?? name,
    port: settings.get(PORT, 'ansible_ssh_port', 'ansible_port'),
    user: settings.get(SSH_WORD, 'ansible_ssh_user', 'ansible_user'),
    privateKeyFile: settings.get(FILE, 'ansible_ssh_private_key_file', 'ansible_private_key_file'),
    commonArgs: settings.get(ARGUMENTS, 'ansible_ssh_common_args'),
    extraArgs: settings.get(ARGUMENTS, 'ansible_ssh_extra_args'),
    become: settings.get(SWITCH, 'ansible_become', 'ansible_sudo'),
  };
}
