// kubeadm's documented procedures, with all that can overlap overlapping.
import { copyFileSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Cluster, HOSTS, MASTER, onEach, WORKERS } from './cluster.mjs';
import { BIN, hostFiles, KUBEADM_CONFIG, podNetwork } from './settings.mjs';

export class Kubeadm extends Cluster {
  title = 'kubeadm';
  containerdSocket = '/run/containerd/containerd.sock';
  #releases;

  /** `releases` has what `kubeadmRelease` gives, by version. */
  constructor(releases) {
    super();
    this.#releases = releases;
  }

  /** kube-proxy's pod mounts /lib/modules, which a kernel without modules lacks, and /lib is a read-only link. */
  async boot() {
    await super.boot();
    for (const lib of HOSTS.map((host) => join(this.lab.disk(host), 'lib'))) {
      rmSync(lib);
      mkdirSync(lib);
      for (const name of readdirSync('/usr/lib')) symlinkSync(join('/usr/lib', name), join(lib, name));
    }
  }

  /** With the cipher that Slipway prefers, which is faster than ssh's first choice. */
  async #ssh(host, script, input = '/dev/null') {
    const { key, knownHosts } = this.lab;
    const flags = ['-F', 'none', '-i', key, '-o', `UserKnownHostsFile=${knownHosts}`, '-c', 'aes128-gcm@openssh.com'];
    const command = `set -e; PATH=${BIN}:/usr/sbin:$PATH; ${script}`;
    const args = ['-c', 'exec ssh "$@" < "$0"', input, ...flags, `root@${this.lab.address(host)}`, command];
    return (await this.run('sh', args, { timeout: 200_000 })).stdout;
  }

  /** A running kubelet keeps its old file until it is restarted. */
  #supply(host, programs, images) {
    const copy = (file) => {
      const path = join(BIN, basename(file));
      return this.#ssh(host, `mkdir -p ${BIN}; rm -f ${path}; cat > ${path}; chmod +x ${path}`, file);
    };
    const load = (file) => this.#ssh(host, 'ctr --namespace k8s.io images import -', file);
    return Promise.all([...programs.map(copy), ...images.map(load)]);
  }

  async #prepare(host, version) {
    for (const [path, text] of Object.entries(hostFiles(host, version))) {
      mkdirSync(dirname(join(this.lab.disk(host), path)), { recursive: true });
      writeFileSync(join(this.lab.disk(host), path), text);
    }
    const others = HOSTS.filter((other) => other !== host);
    const routes = others.map((other) => `ip route add ${podNetwork(other)} via ${this.lab.address(other)}`);
    const start = ['echo 1 > /proc/sys/net/ipv4/ip_forward', 'systemctl daemon-reload', 'systemctl start containerd'];
    await this.#ssh(host, [...routes, ...start].join('; '));
    const { programs, everyHost, controlPlane, etcd } = this.#releases[version];
    await this.#supply(host, programs, [...everyHost, ...(host === MASTER ? [...controlPlane, etcd] : [])]);
  }

  async install(version) {
    await this.#prepare(MASTER, version);
    const [said] = await Promise.all([
      this.#ssh(MASTER, `kubeadm init --config ${KUBEADM_CONFIG}`),
      onEach(WORKERS, (host) => this.#prepare(host, version)),
    ]);
    const [joinCommand] = /kubeadm join .*\n.*sha256:\w+/.exec(said);
    mkdirSync(dirname(this.kubeconfig), { recursive: true });
    copyFileSync(join(this.lab.disk(MASTER), 'etc/kubernetes/admin.conf'), this.kubeconfig);
    await onEach(WORKERS, (host) => this.#ssh(host, joinCommand));
  }

  /** As with Slipway, etcd stays, the only master is not drained, and the workers go one at a time. */
  async upgrade(version, signal) {
    const { programs, everyHost, controlPlane } = this.#releases[version];
    await onEach(HOSTS, (host) =>
      this.#supply(host, programs, [...everyHost, ...(host === MASTER ? controlPlane : [])]),
    );
    const noDns = '--ignore-preflight-errors=CoreDNSUnsupportedPlugins,CoreDNSMigration';
    await this.#ssh(MASTER, `kubeadm upgrade apply v${version} --yes --etcd-upgrade=false ${noDns}`);
    await onEach(WORKERS, (host) => this.#ssh(host, 'kubeadm upgrade node'));
    for (const [index, host] of WORKERS.entries()) {
      await this.kubectl(['drain', host, '--ignore-daemonsets', '--timeout=2m']);
      await this.#ssh(host, 'systemctl restart kubelet');
      await this.untilReady(version, signal, index + 1);
      await this.kubectl(['uncordon', host]);
    }
    // It comes last, since a new kubelet may restart the control plane's pods.
    await this.#ssh(MASTER, 'systemctl restart kubelet');
  }
}
