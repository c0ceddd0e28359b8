// Hosts as a user would have them: systemd, sshd and a container runtime, but neither Node nor Kubernetes.
// They and the installer share a network namespace's bridge, which has no route out.
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { DiskPath } from '../../src/providers/local/real/boot-plan.ts';
import { createCgroups, removeCgroups } from '../../src/providers/local/real/cgroups.ts';
import { prepareSystem } from '../../src/providers/local/real/disk.ts';
import { HOST_NAMESPACES } from '../../src/providers/local/real/host.ts';
import { namespaceOf, prepareBridges } from '../../src/providers/local/real/switch.ts';
import { findDaemons, startDaemon, stopDaemon } from '../../src/system/processes.ts';
import { ENTRY } from './cli.ts';

const ENTER_CGROUPS = 'while [ "$1" != -- ]; do echo 0 > "$1/cgroup.procs" || exit; shift; done; shift; exec "$@"';
const INIT = '"$1" "$2" local-boot || exit; cd /; exec /lib/systemd/systemd --unit=multi-user.target';
const BARE_TARGET = '[Unit]\nDefaultDependencies=no\n';
const NODES = [process.execPath, '/usr/bin/node'].filter((path) => path.startsWith('/usr/'));

export class SshLab {
  root = mkdtempSync(join(tmpdir(), 'slipway-test-'));
  owner = `lab-${randomUUID()}`;
  key = join(this.root, 'key');
  knownHosts = join(this.root, 'known_hosts');
  hosts = new Map();

  async start(names) {
    await startDaemon(
      this.owner,
      { name: 'switch', command: 'unshare', args: ['--net', 'sh', '-c', 'ip link set lo up; exec sleep infinity'] },
      join(this.root, 'switch.log'),
    );
    await vi.waitUntil(() => readFileSync(`/proc/${this.daemon('switch').pid}/comm`, 'utf8') === 'sleep\n');
    await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', this.key]);
    mkdirSync(join(this.root, 'empty'));
    for (const name of names) await this.install(name);
  }

  daemon(name) {
    return findDaemons(this.owner).get(name);
  }

  address(name) {
    if (!this.hosts.has(name)) this.hosts.set(name, `192.168.77.${10 + this.hosts.size}`);
    return this.hosts.get(name);
  }

  disk(name) {
    return join(this.root, 'disks', name);
  }

  /** Gives a host a fresh disk and boots it. It keeps its address and, as if restored by its owner, its host key. */
  async install(name) {
    await this.powerOff(name);
    rmSync(this.disk(name), { recursive: true, force: true });
    const hostKey = join(this.root, `${name}.key`);
    if (!this.hosts.has(name)) {
      await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', hostKey]);
      appendFileSync(this.knownHosts, `${this.address(name)} ${readFileSync(`${hostKey}.pub`, 'utf8')}`);
    }
    const files = {
      'etc/ssh/host_key': readFileSync(hostKey),
      'etc/ssh/sshd_config':
        'HostKey /etc/ssh/host_key\nUsePAM no\nAuthorizedKeysFile /etc/ssh/authorized_keys\nStrictModes no\n',
      'etc/ssh/authorized_keys': readFileSync(`${this.key}.pub`),
      'etc/systemd/system/sshd.service': '[Service]\nRuntimeDirectory=sshd\nExecStart=/usr/sbin/sshd -D\n',
      'etc/systemd/system/multi-user.target': `${BARE_TARGET}Wants=sshd.service\n`,
      ...Object.fromEntries(
        ['sysinit', 'basic', 'shutdown'].map((target) => [`etc/systemd/system/${target}.target`, BARE_TARGET]),
      ),
      'root/.profile': '',
      'opt/.keep': '',
      'var/lib/.keep': '',
    };
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.disk(name), path)), { recursive: true });
      writeFileSync(join(this.disk(name), path), content, { mode: 0o600 });
    }
    await this.powerOn(name);
  }

  async powerOn(name) {
    const disk = this.disk(name);
    const interfaces = [{ network: 0, cidrs: [`${this.address(name)}/24`] }];
    const system = await prepareSystem(disk, { id: name, hostname: name, interfaces });
    appendFileSync(join(disk, 'etc/passwd'), 'sshd:*:100:100::/run/sshd:/bin/false\n');
    // Of this machine's units and generators none may start, and its Node must not be found.
    const hidden = ['system', 'system-generators'].map((folder) => ({
      source: join(this.root, 'empty'),
      target: `/usr/lib/systemd/${folder}`,
    }));
    const noNode = [...new Set(NODES.map((path) => realpathSync(path)))].map((target) => ({
      source: `${this.key}.pub`,
      target,
    }));
    const cgroups = await createCgroups(`${this.owner}_${name}`);
    await prepareBridges(this.daemon('switch'), interfaces);
    const plan = {
      hostname: name,
      interfaces,
      switchNamespace: namespaceOf(this.daemon('switch')),
      cgroups,
      shares: [...system, ...hidden, ...noNode],
    };
    mkdirSync(join(disk, 'etc/slipway'), { recursive: true });
    writeFileSync(join(disk, DiskPath.bootPlan), JSON.stringify(plan));
    const enter = ['sh', '-c', ENTER_CGROUPS, 'init', ...cgroups.map(({ folder }) => folder), '--'];
    const init = ['unshare', '--cgroup', 'sh', '-c', INIT, 'init', process.execPath, ENTRY];
    const args = [...HOST_NAMESPACES, '--propagation', 'private', ...enter, ...init];
    await startDaemon(
      this.owner,
      { name, command: 'unshare', args, cwd: disk, env: { container: 'lab' } },
      join(this.root, `${name}.log`),
    );
    await vi.waitFor(() => this.ssh(name, 'true'), { timeout: 60_000, interval: 300 });
  }

  async powerOff(name) {
    if (this.daemon(name)) await stopDaemon(this.daemon(name), 0);
    await removeCgroups((cgroup) => cgroup === `${this.owner}_${name}`);
  }

  /** Runs a program on the lab's network. */
  run(program, args, options) {
    return execa('nsenter', [`--net=${namespaceOf(this.daemon('switch'))}`, program, ...args], options);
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

  async dispose() {
    await Promise.all([...findDaemons(this.owner).values()].map((daemon) => stopDaemon(daemon, 0)));
    await removeCgroups((cgroup) => cgroup.startsWith(this.owner));
    rmSync(this.root, { recursive: true, force: true });
  }
}
