// Hosts with systemd and a container runtime, but neither Node nor Kubernetes, on the bridges of a network namespace
// that has no route out.
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { DiskPath } from '../../src/providers/local/real/boot-plan.ts';
import { createCgroups, removeCgroups } from '../../src/providers/local/real/cgroups.ts';
import { prepareSystem } from '../../src/providers/local/real/disk.ts';
import { HOST_NAMESPACES } from '../../src/providers/local/real/host.ts';
import { namespaceOf, prepareBridges } from '../../src/providers/local/real/switch.ts';
import { findDaemons, startDaemon, stopDaemon } from '../../src/system/processes.ts';
import { pause } from '../../src/system/waiting.ts';
import { ENTRY } from './cli.ts';

const ENTER_CGROUPS = 'while [ "$1" != -- ]; do echo 0 > "$1/cgroup.procs" || exit; shift; done; shift; exec "$@"';
const INIT = '"$1" "$2" local-boot || exit; cd /; exec /lib/systemd/systemd --unit=multi-user.target';
const BARE_TARGET = '[Unit]\nDefaultDependencies=no\n';
const NODES = [process.execPath, '/usr/bin/node'].filter((path) => path.startsWith('/usr/'));

export class Lab {
  root = mkdtempSync(join(tmpdir(), 'slipway-test-'));
  owner = `lab-${randomUUID()}`;
  #wiring = Promise.resolve();

  async openNetwork() {
    const script = 'ip link set lo up; echo 1 > /proc/sys/net/ipv4/ip_forward; exec sleep infinity';
    const spec = { name: 'switch', command: 'unshare', args: ['--net', 'sh', '-c', script] };
    const { pid } = await startDaemon(this.owner, spec, this.log('switch'));
    while (readFileSync(`/proc/${pid}/comm`, 'utf8') !== 'sleep\n' || !this.daemon('switch')) await pause(10);
    mkdirSync(join(this.root, 'empty'));
    writeFileSync(join(this.root, 'blank'), '');
  }

  daemon(name) {
    return findDaemons(this.owner).get(name);
  }

  /** The file with a host's or a service's output. */
  log(name) {
    return join(this.root, `${name}.log`);
  }

  disk(name) {
    return join(this.root, 'disks', name);
  }

  /** Runs a program on the lab's network. */
  run(program, args, options) {
    return execa('nsenter', [`--net=${namespaceOf(this.daemon('switch'))}`, program, ...args], options);
  }

  /** Makes the bridges of these interfaces. */
  wire(interfaces) {
    this.#wiring = this.#wiring.then(() => prepareBridges(this.daemon('switch'), interfaces));
    return this.#wiring;
  }

  /** Gives a host a fresh disk, on which systemd starts the one unit. */
  async format(name, unit, files) {
    await this.powerOff(name);
    rmSync(this.disk(name), { recursive: true, force: true });
    const all = {
      'etc/systemd/system/multi-user.target': `${BARE_TARGET}Wants=${unit}\n`,
      ...Object.fromEntries(
        ['sysinit', 'basic', 'shutdown'].map((target) => [`etc/systemd/system/${target}.target`, BARE_TARGET]),
      ),
      'root/.profile': '',
      'opt/.keep': '',
      'var/lib/.keep': '',
      'var/log/.keep': '',
      ...files,
    };
    for (const [path, content] of Object.entries(all)) {
      mkdirSync(dirname(join(this.disk(name), path)), { recursive: true });
      writeFileSync(join(this.disk(name), path), content, { mode: 0o600 });
    }
  }

  async startHost(name, interfaces) {
    const disk = this.disk(name);
    const system = await prepareSystem(disk, { id: name, hostname: name, interfaces });
    appendFileSync(join(disk, 'etc/passwd'), 'sshd:*:100:100::/run/sshd:/bin/false\n');
    // Of this machine's units and generators none may start, and its Node must not be found.
    const hidden = ['system', 'system-generators'].map((folder) => ({
      source: join(this.root, 'empty'),
      target: `/usr/lib/systemd/${folder}`,
    }));
    const noNode = [...new Set(NODES.map((path) => realpathSync(path)))].map((target) => ({
      source: join(this.root, 'blank'),
      target,
    }));
    const cgroups = await createCgroups(`${this.owner}_${name}`);
    await this.wire(interfaces);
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
      this.log(name),
    );
  }

  async powerOff(name) {
    if (this.daemon(name)) await stopDaemon(this.daemon(name), 0);
    await removeCgroups((cgroup) => cgroup === `${this.owner}_${name}`);
  }

  async dispose() {
    await Promise.all([...findDaemons(this.owner).values()].map((daemon) => stopDaemon(daemon, 0)));
    await removeCgroups((cgroup) => cgroup.startsWith(this.owner));
    rmSync(this.root, { recursive: true, force: true });
  }
}
