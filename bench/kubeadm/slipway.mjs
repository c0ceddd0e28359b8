import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { ENTRY } from '../measure.mjs';
import { Cluster, MASTER, WORKERS } from './cluster.mjs';
import fixtures from './fixtures.mjs';

class SlipwayCluster extends Cluster {
  slipway(...args) {
    return this.run(process.execPath, [ENTRY, ...args, '--dir', this.dir]);
  }

  upgrade(version) {
    return this.slipway('upgrade', '--to', version, '--timeout', '5m');
  }
}

/** Platform `none`. */
export class SlipwayOverSsh extends SlipwayCluster {
  title = 'slipway over ssh';
  containerdSocket = fixtures.HostPath.containerdSocket;

  install(version) {
    const { lab } = this;
    const line = (host) => `${host} ansible_host=${lab.address(host)}`;
    const inventory = [
      '[all:vars]',
      'ansible_user=root',
      `ansible_ssh_private_key_file=${lab.key}`,
      `ansible_ssh_common_args=-F none -o UserKnownHostsFile=${lab.knownHosts}`,
      ...['[masters]', line(MASTER), '[nodes]', ...this.workers.map(line)],
    ];
    writeFileSync(join(lab.root, 'hosts'), inventory.join('\n'));
    return this.slipway('create', 'cluster', '-i', join(lab.root, 'hosts'), '--release', version, '--timeout', '5m');
  }
}

/** Platform `local` boots its own hosts, on the clock, and they see the binaries without a copy. */
export class SlipwayLocal extends SlipwayCluster {
  title = 'slipway on local nodes';
  #cluster = new fixtures.RealCluster(fixtures.realConfig({ workers: WORKERS.length }));
  dir = this.#cluster.dir;
  kubeconfig = this.#cluster.kubeconfig;

  boot() {}

  async dispose() {
    await this.#cluster.dispose();
    await super.dispose();
  }

  run(program, args, options) {
    return execa(program, args, options);
  }

  install(version) {
    return this.slipway('create', 'cluster', '--release', version, '--timeout', '2m');
  }
}
