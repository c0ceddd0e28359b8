import { mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { findProgram } from '../../src/node/agent/programs.ts';
import { withLibraries } from '../../src/node/images/libraries.ts';
import { writeImage } from '../../src/node/images/oci.ts';
import { localConfig, TestCluster } from '../support/cluster.ts';

export const IMAGE = 'docker.io/library/busybox:test';

export function realConfig({ local = {}, ...rest }) {
  return localConfig({ masters: 1, local: { nodes: 'real', ...local }, ...rest });
}

/** A cluster with real nodes, in a directory whose name would break a mount's options. */
export class RealCluster extends TestCluster {
  constructor(config) {
    super();
    this.dir = join(this.root, 'a cluster, with: é $odd');
    this.kubeconfig = join(this.dir, 'auth', 'kubeconfig');
    mkdirSync(this.dir);
    this.configure(config);
  }

  get record() {
    return JSON.parse(readFileSync(join(this.dir, 'state', 'cluster.json'), 'utf8'));
  }

  onDisk(host, path = '') {
    return join(this.dir, 'state', 'disks', host, path);
  }

  async oc(args, options = {}) {
    const command = [`--kubeconfig=${this.kubeconfig}`, `--cache-dir=${join(this.root, 'oc')}`, ...args];
    return (await execa(process.env.OC ?? 'oc', command, { timeout: 60_000, ...options })).stdout;
  }

  async get(...args) {
    return JSON.parse(await this.oc(['get', ...args, '-o', 'json']));
  }

  apply(...items) {
    return this.oc(['apply', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  }

  /** The output of a script in a pod, or else why it could not run, so that it can be polled. */
  inPod(pod, script) {
    return this.oc(['exec', pod, '--', 'sh', '-c', script]).catch((error) => error.message);
  }

  /** Writes an archive of this machine's busybox. `env` tells one build from another. */
  busybox(env = []) {
    return busyboxImage(this.root, env);
  }

  /** Every process of a host, by its cgroup. */
  hostProcesses(host) {
    const { clusterID } = this.record;
    return eachProcess((pid) => {
      if (!new RegExp(`slipway_${clusterID}[^/]*_${host}\\b`).test(readFileSync(`/proc/${pid}/cgroup`, 'utf8')))
        return [];
      return [{ pid, args: readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0') }];
    });
  }
}

function eachProcess(read) {
  return readdirSync('/proc')
    .map(Number)
    .filter(Number.isInteger)
    .flatMap((pid) => {
      try {
        return read(pid);
      } catch {
        return [];
      }
    });
}

/** Builds the test image in a new folder under `root`, and gives its archive. Its OCI layout lies beside that. */
export async function busyboxImage(root, env = []) {
  const program = findProgram('busybox');
  if (!program) throw new Error('these tests need busybox');
  const work = mkdtempSync(join(root, 'image-'));
  const applets = ['sh', 'cat', 'httpd', 'wget', 'sleep', 'mkdir', 'id', 'timeout'];
  const spec = {
    name: IMAGE,
    files: Object.fromEntries((await withLibraries(program)).map((path) => [path, path])),
    links: Object.fromEntries(applets.map((name) => [`/bin/${name}`, program])),
    config: { Cmd: ['sh'], Env: ['PATH=/bin', ...env], User: '1000' },
  };
  await writeImage(spec, work, join(work, 'busybox.tar'));
  return join(work, 'busybox.tar');
}

export function pod(name, node, script, spec = {}) {
  const { volumeMounts, image = IMAGE, ...rest } = spec;
  const container = { name, image, command: ['sh', '-c', script], volumeMounts };
  const nodeSelector = node && { 'kubernetes.io/hostname': node };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, labels: { app: name } },
    spec: { nodeSelector, terminationGracePeriodSeconds: 0, containers: [container], ...rest },
  };
}

/** The network and mount namespaces of these processes. */
export function namespacesOf(processes) {
  const own = ['net', 'mnt'].map((kind) => readlinkSync(`/proc/self/ns/${kind}`));
  const wanted = new Set(processes.map(({ pid }) => pid));
  const theirs = eachProcess((pid) =>
    wanted.has(pid) ? ['net', 'mnt'].map((kind) => readlinkSync(`/proc/${pid}/ns/${kind}`)) : [],
  );
  return [...new Set(theirs)].filter((namespace) => !own.includes(namespace));
}

/** All that is left of a cluster on this machine. */
export async function leftovers(cluster, clusterID, namespaces = []) {
  const { stdout } = await execa('find', ['/sys/fs/cgroup', '-name', `*${clusterID}*`], { reject: false });
  const mounts = readFileSync('/proc/self/mountinfo', 'utf8').split('\n');
  const inUse = eachProcess((pid) => ['net', 'mnt'].map((kind) => readlinkSync(`/proc/${pid}/ns/${kind}`)));
  return [
    ...cluster.processes(clusterID).map(({ name, pid }) => `process ${name} ${pid}`),
    ...stdout.split('\n').filter(Boolean),
    ...mounts.filter((line) => line.includes(cluster.root)),
    ...namespaces.filter((namespace) => inUse.includes(namespace)),
  ];
}

/** The machine's own network and kernel settings, which no cluster may change. */
export async function machineSettings() {
  const tunables = [
    'vm/overcommit_memory',
    'kernel/panic',
    'kernel/panic_on_oops',
    'kernel/hostname',
    'net/ipv4/ip_forward',
  ];
  const listings = [
    ['ip', '-brief', 'link'],
    ['ip', '-4', 'route'],
    ['nft', 'list', 'tables'],
  ];
  return [
    ...tunables.map((name) => readFileSync(`/proc/sys/${name}`, 'utf8')),
    ...(await Promise.all(listings.map(async ([name, ...args]) => (await execa(findProgram(name), args)).stdout))),
    readFileSync('/proc/self/mountinfo', 'utf8'),
  ];
}
