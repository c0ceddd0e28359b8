import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { onTestFinished } from 'vitest';
import { Client } from '../../src/kube/client.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { slipway, slipwayJson } from './cli.ts';

/** An install-config for the local platform. `worker` holds the compute pool's own platform settings. */
export function localConfig({ masters = 3, workers = 3, local = {}, worker = {}, ...rest } = {}) {
  return dump({
    apiVersion: 'v1',
    metadata: { name: 'test' },
    baseDomain: 'example.test',
    controlPlane: { name: 'master', replicas: masters },
    compute: [{ name: 'worker', replicas: workers, platform: { local: worker } }],
    platform: { local },
    ...rest,
  });
}

/** A cluster directory, driven through the built command. */
export class TestCluster {
  root = mkdtempSync(join(tmpdir(), 'slipway-test-'));
  dir = join(this.root, 'my cluster');
  kubeconfig = join(this.dir, 'auth', 'kubeconfig');
  clients = [];

  constructor(config) {
    mkdirSync(this.dir);
    if (config !== undefined) this.configure(config);
  }

  configure(config) {
    writeFileSync(join(this.dir, 'install-config.yaml'), config);
  }

  /** Runs a command on this directory with `-o json`. */
  run(...args) {
    return slipwayJson([...args, '--dir', this.dir]);
  }

  /** Creates the cluster, and throws with the command's output unless that succeeds. */
  async create(...args) {
    const result = await this.run('create', 'cluster', '--timeout', '2m', ...args);
    if (result.exitCode !== 0) throw new Error(`create cluster exited ${result.exitCode}:\n${result.all}`);
    return result;
  }

  async client() {
    const client = new Client(await loadKubeconfig([this.kubeconfig]));
    this.clients.push(client);
    return client;
  }

  /** The cluster's daemons, found by the mark in their environment. */
  processes(clusterID = JSON.parse(readFileSync(join(this.dir, 'state', 'cluster.json'), 'utf8')).clusterID) {
    return readdirSync('/proc').flatMap((pid) => {
      try {
        const mark = new RegExp(`SLIPWAY_DAEMON=${clusterID}[^/]*/([\\w-]+)`).exec(
          readFileSync(`/proc/${pid}/environ`, 'latin1'),
        );
        return mark ? [{ name: mark[1], pid: Number(pid) }] : [];
      } catch {
        return [];
      }
    });
  }

  async dispose() {
    for (const client of this.clients) client.close();
    await slipway(['destroy', 'cluster', '--dir', this.dir]);
    rmSync(this.root, { recursive: true, force: true });
  }
}

/** A cluster directory that is destroyed when the running test ends. */
export function testCluster(config) {
  const cluster = new TestCluster(config);
  onTestFinished(() => cluster.dispose());
  return cluster;
}
