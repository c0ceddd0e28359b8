// Hosts as a user would have them, reached over ssh.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { Lab } from './lab.ts';

export class SshLab extends Lab {
  key = join(this.root, 'key');
  knownHosts = join(this.root, 'known_hosts');
  hosts = new Map();

  async start(names) {
    await this.openNetwork();
    await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', this.key]);
    for (const name of names) await this.install(name);
  }

  address(name) {
    if (!this.hosts.has(name)) this.hosts.set(name, `192.168.77.${10 + this.hosts.size}`);
    return this.hosts.get(name);
  }

  /** Gives a host a fresh disk and boots it. It keeps its address and, as if restored by its owner, its host key. */
  async install(name) {
    const hostKey = join(this.root, `${name}.key`);
    if (!this.hosts.has(name)) {
      await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', hostKey]);
      appendFileSync(this.knownHosts, `${this.address(name)} ${readFileSync(`${hostKey}.pub`, 'utf8')}`);
    }
    await this.format(name, 'sshd.service', {
      'etc/ssh/host_key': readFileSync(hostKey),
      'etc/ssh/sshd_config':
        'HostKey /etc/ssh/host_key\nUsePAM no\nAuthorizedKeysFile /etc/ssh/authorized_keys\nStrictModes no\n',
      'etc/ssh/authorized_keys': readFileSync(`${this.key}.pub`),
      'etc/systemd/system/sshd.service': '[Service]\nRuntimeDirectory=sshd\nExecStart=/usr/sbin/sshd -D\n',
    });
    await this.powerOn(name);
  }

  async powerOn(name) {
    await this.startHost(name, [{ network: 0, cidrs: [`${this.address(name)}/24`] }]);
    await pRetry(() => this.ssh(name, 'true'), { retries: 600, minTimeout: 100, factor: 1, maxRetryTime: 60_000 });
  }

  async ssh(name, command, options) {
    const flags = [
      '-F',
      'none',
      '-i',
      this.key,
      '-o',
      `UserKnownHostsFile=${this.knownHosts}`,
      '-o',
      'BatchMode=yes',
      '-o',
      'ConnectTimeout=5',
    ];
    return (await this.run('ssh', [...flags, `root@${this.address(name)}`, command], options)).stdout;
  }
}
