// What is the same for every contender: the hosts, the workload, and how the end of the work is seen.
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fixtures from './fixtures.mjs';

export const [MASTER, ...WORKERS] = ['m1', 'w1', 'w2'];
export const HOSTS = [MASTER, ...WORKERS];
export const onEach = (hosts, work) => Promise.all(hosts.map(work));

const NODE_LINE = '{.metadata.name} {.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status}';

/** Four replicas, spread over the workers, of which a budget keeps half serving. */
function workload() {
  const { metadata, spec } = fixtures.pod('web', undefined, 'trap exit TERM; httpd -f -p 8080 -h /etc & wait');
  const selector = { matchLabels: metadata.labels };
  spec.terminationGracePeriodSeconds = 30;
  spec.containers[0].readinessProbe = { tcpSocket: { port: 8080 }, periodSeconds: 1 };
  spec.topologySpreadConstraints = [
    { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway', labelSelector: selector },
  ];
  const template = { metadata, spec };
  return [
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { replicas: 4, selector, template } },
    { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { minAvailable: 2, selector } },
  ];
}

/** A master and two workers, on booted hosts that have sshd, systemd and containerd's package, and no Kubernetes. */
export class Cluster {
  lab = new fixtures.SshLab();
  dir = join(this.lab.root, 'cluster');
  kubeconfig = join(this.dir, 'auth', 'kubeconfig');

  constructor(workers = WORKERS) {
    this.workers = workers;
  }

  boot() {
    return this.lab.start([MASTER, ...this.workers]);
  }

  dispose() {
    return this.lab.dispose();
  }

  run(program, args, options) {
    return this.lab.run(program, args, options);
  }

  kubectl(args, options) {
    const flags = [`--kubeconfig=${this.kubeconfig}`, `--cache-dir=${join(this.lab.root, 'kubectl')}`];
    return this.run(process.env.KUBECTL, [...flags, ...args], options);
  }

  /** Watches until `count` Nodes are Ready on the version. It may be called before there is a cluster. */
  async untilReady(version, signal, count = HOSTS.length) {
    for (; ; await sleep(500, undefined, { signal })) {
      if (!existsSync(this.kubeconfig)) continue;
      const watch = this.kubectl(['get', 'nodes', '--watch', '-o', `jsonpath=${NODE_LINE}{"\\n"}`], {
        reject: false,
        cancelSignal: signal,
      });
      const ready = new Set();
      for await (const line of watch.iterable({ from: 'stdout' })) {
        const [name] = line.split(' ');
        if (line === `${name} v${version} True`) ready.add(name);
        else ready.delete(name);
        if (ready.size < count) continue;
        watch.kill();
        return;
      }
    }
  }

  importImage(archive) {
    const command = `ctr --address ${this.containerdSocket} --namespace k8s.io images import -`;
    return onEach(WORKERS, (host) => this.lab.ssh(host, command, { input: createReadStream(archive) }));
  }

  async deployWorkload() {
    await this.importImage(await fixtures.busyboxImage(this.lab.root));
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: workload() });
    await this.kubectl(['apply', '-f', '-'], { input });
    await this.untilServing();
  }

  untilServing() {
    return this.kubectl(['rollout', 'status', 'deployment/web', '--timeout=2m']);
  }
}
