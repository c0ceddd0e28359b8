import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { vi } from 'vitest';
import { isTrue } from '../../src/api/conditions.ts';
import { ConfigMaps, Nodes } from '../../src/api/resources.ts';
import { ClusterDirectory } from '../../src/install/directory.ts';
import { findProgram } from '../../src/node/agent/programs.ts';
import { pause } from '../../src/system/waiting.ts';
import { RealCluster } from '../real/real-cluster.ts';

export const PATIENT = { timeout: 180_000, interval: 500 };

/** A cluster with several real masters, and the means to look at them from outside. */
export class HaCluster extends RealCluster {
  get directory() {
    return new ClusterDirectory(this.dir);
  }

  async succeed(...args) {
    const result = await this.run(...args);
    if (result.exitCode !== 0) throw new Error(`${args[0]} exited ${result.exitCode}:\n${result.all}`);
    return result;
  }

  async masters() {
    const instances = await this.directory.platform.instances.all();
    return instances.flatMap(({ name, controlPlane }) => (controlPlane ? { name, address: controlPlane.address } : []));
  }

  pidOf(host, program) {
    return this.hostProcesses(host).find(({ args }) => args[0].endsWith(program))?.pid;
  }

  /** Runs one of this machine's programs in a host's network. */
  async inNetworkOf(host, command, ...args) {
    const namespace = `--net=/proc/${this.pidOf(host, 'containerd')}/ns/net`;
    return (await execa(findProgram('nsenter'), [namespace, command, ...args], { timeout: 20_000 })).stdout;
  }

  /** Asks one master's etcd with etcd's own client. */
  async etcdctl({ name, address }, ...words) {
    const pki = this.onDisk(name, '/var/lib/slipway/pki');
    const flags = [`--cacert=${pki}/etcd-ca.crt`, `--cert=${pki}/etcd-client.pem`, `--key=${pki}/etcd-client.pem`];
    const etcdctl = join((await this.directory.platform.settings()).binDir, 'etcdctl');
    const args = [`--endpoints=https://${address}:2379`, ...flags, ...words];
    return (await this.inNetworkOf(name, etcdctl, ...args)).split('\n').map((line) => line.split(', '));
  }

  async voters(master) {
    const members = await this.etcdctl(master, 'member', 'list');
    return members.flatMap((fields) => (fields.at(-1) === 'false' ? fields[2] : [])).sort();
  }

  async leader() {
    for (const master of await this.masters()) {
      const [status] = await this.etcdctl(master, 'endpoint', 'status');
      if (status[4] === 'true') return master;
    }
    throw new Error('etcd has no leader');
  }

  /** The master that the loopback port leads to. */
  async inUse() {
    const log = readFileSync(join(this.directory.platform.dir, 'switch.log'), 'utf8');
    const last = [...log.matchAll(/using the API server at https:\/\/([\d.]+)/g)].at(-1)?.[1];
    return (await this.masters()).find(({ address }) => address === last);
  }

  /** Waits until this master's own API server is ready, which takes its etcd member, and its Node is Ready. */
  async rejoined({ name, address }, client) {
    await vi.waitUntil(async () => (await this.readyz(name, address)) === 'ok', PATIENT);
    const isReady = async () => isTrue((await client.get(Nodes, { name })).status.conditions, 'Ready');
    await vi.waitUntil(() => isReady().catch(() => false), PATIENT);
  }

  /** What the API at this address says to a host, over verified TLS. */
  readyz(from, address) {
    const ca = join(this.directory.controlPlane, 'pki', 'ca.crt');
    const args = ['--silent', '--noproxy', '*', '--max-time', '2', '--cacert', ca, `https://${address}:6443/readyz`];
    return this.inNetworkOf(from, findProgram('curl'), ...args).catch((error) => error.shortMessage);
  }
}

/** A client that writes one ConfigMap after another, and remembers which were acknowledged. */
export class Writer {
  acknowledged = [];
  #client;
  #last = performance.now();
  #longest = 0;
  #running = true;
  #done;

  constructor(client, prefix) {
    this.#client = client;
    this.#done = this.#write(prefix);
  }

  async #write(prefix) {
    for (let count = 0; this.#running; count++) {
      const metadata = { namespace: 'default', name: `${prefix}-${count}`, labels: { written: prefix } };
      try {
        await this.#client.create(ConfigMaps, { metadata });
        this.acknowledged.push(metadata.name);
        this.#longest = Math.max(this.#longest, performance.now() - this.#last);
        this.#last = performance.now();
      } catch {
        // The write may or may not have been made, and nothing was promised of it.
      }
      await pause(20);
    }
  }

  /** The longest time without an acknowledged write, from the start of `fault` until writes flow again. */
  async gapDuring(fault) {
    this.#longest = 0;
    await fault();
    const before = this.acknowledged.length;
    await vi.waitUntil(() => this.acknowledged.length > before + 20, PATIENT);
    return Math.round(this.#longest);
  }

  async stop() {
    this.#running = false;
    await this.#done;
  }
}
