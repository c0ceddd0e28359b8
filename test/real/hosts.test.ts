// One cluster on hosts with sshd and systemd, taken through its life. Each test builds on those before it.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createAuthority, issue } from '../../src/pki/certificates.ts';
import { ENTRY } from '../support/cli.ts';
import { SshLab } from '../support/ssh-lab.ts';
import { busyboxImage, pod } from './real-cluster.ts';

const GATEWAY = '192.168.77.1';
const MASTERS = ['m1', 'm2', 'm3'];
const LOGIN = btoa('puller:open-sesame');
const lab = new SshLab();
const dir = join(lab.root, 'cluster');
const inventory = join(lab.root, 'hosts');
let image, registry;
let registryLog = '';

async function slipway(...args) {
  const result = await lab.run(process.execPath, [ENTRY, ...args, '--dir', dir, '-o', 'json'], {
    reject: false,
    all: true,
  });
  return Object.assign(result, { report: JSON.parse(result.stdout) });
}

async function succeed(...args) {
  const result = await slipway(...args);
  expect(result.exitCode, result.all).toBe(0);
  return result;
}

async function oc(args, input) {
  const env = { KUBECONFIG: join(dir, 'auth/kubeconfig'), KUBECACHEDIR: join(lab.root, 'oc-cache') };
  return (
    await lab.run(process.env.OC ?? 'oc', ['--request-timeout=20s', ...args], { env, input: JSON.stringify(input) })
  ).stdout;
}

const line = (name, extra = '') => `${name} ansible_host=${lab.address(name)} ${extra}`;

function writeInventory(nodes) {
  const variables = [
    'openshift_upgrade_nodes_serial=2',
    'ansible_user=root',
    `ansible_ssh_private_key_file=${lab.key}`,
    `ansible_ssh_common_args=-F none -o UserKnownHostsFile=${lab.knownHosts}`,
  ];
  writeFileSync(
    inventory,
    ['[all:vars]', ...variables, '[masters]', ...MASTERS.map((name) => line(name)), '[nodes]', ...nodes, ''].join(
      '\r\n',
    ),
  );
}

const create = () => succeed('create', 'cluster', '-i', inventory, '--timeout', '200s');
const askWeb = () =>
  oc(['exec', 'client', '--', 'timeout', '3', 'wget', '-qO-', 'http://web/etc/hostname']).catch(String);

beforeAll(async () => {
  await lab.start([...MASTERS, 'w1', 'w2', 'w3']);
  const layout = join(dirname(await busyboxImage(lab.root)), 'layout');
  image = `source.invalid/tools/busybox@${JSON.parse(readFileSync(join(layout, 'index.json'), 'utf8')).manifests[0].digest}`;
  const authority = await createAuthority('lab');
  const { cert, key } = await issue(authority, { name: 'registry', hosts: [GATEWAY] });
  writeFileSync(join(lab.root, 'registry.pem'), cert + key);
  registry = lab.run(
    process.execPath,
    ['test/support/lab-registry.mjs', GATEWAY, layout, join(lab.root, 'registry.pem'), LOGIN],
    { reject: false },
  );
  registry.stdout.on('data', (text) => (registryLog += text));

  mkdirSync(dir);
  const config = {
    apiVersion: 'v1',
    metadata: { name: 'lab' },
    baseDomain: 'example.test',
    platform: { none: {} },
    proxy: { httpsProxy: `http://${GATEWAY}:3128` },
    additionalTrustBundle: authority.cert,
    pullSecret: JSON.stringify({ auths: { [`${GATEWAY}:5000`]: { auth: LOGIN } } }),
    imageDigestSources: [{ source: 'source.invalid/tools', mirrors: [`${GATEWAY}:5000/copy/tools`] }],
  };
  writeFileSync(join(dir, 'install-config.yaml'), dump(config));
});
afterAll(async () => {
  registry?.kill();
  await lab.dispose();
});

test('every problem of every host is reported before any is changed', async () => {
  await lab.ssh('w1', 'busybox httpd -p 10250');
  const known = readFileSync(lab.knownHosts, 'utf8');
  writeFileSync(lab.knownHosts, known.replace(new RegExp(`^${lab.address('w2')} .*\n`, 'm'), ''));
  writeInventory([
    line('w1'),
    line('w2'),
    `'$(reboot);x' ansible_host=${lab.address('w3')} openshift_hostname=m1`,
    `off ansible_host=${GATEWAY}`,
  ]);
  const { exitCode, report } = await slipway('create', 'cluster', '-i', inventory);
  writeFileSync(lab.knownHosts, known);
  await lab.install('w1');

  expect(exitCode).toBe(4);
  expect(report.causes.map(({ message }) => message)).toEqual([
    expect.stringMatching(/hosts:11: host w1 .*port 10250/),
    expect.stringMatching(/hosts:12: host w2 .*Host key verification failed.*known_hosts/),
    expect.stringContaining('hosts:13: host $(reboot);x has the same name m1 as m1'),
    expect.stringMatching(/hosts:14: host off .*Connection refused/),
  ]);
  expect(MASTERS.filter((name) => existsSync(join(lab.disk(name), 'opt/slipway')))).toEqual([]);
});

test('three masters and two workers install onto hosts with neither Node nor Kubernetes', async () => {
  await expect(lab.ssh('m1', 'node --version || kubelet --version')).rejects.toThrow('not found');
  writeInventory([line('w1', `openshift_node_labels="{'region': 'infra'}"`), line('w2')]);
  const { report, all } = await create();
  expect(report.summary).toContain('3 masters and 2 workers are Ready');
  expect(await oc(['get', 'nodes', '-l', 'region=infra', '-o', 'name'])).toBe('node/w1');
  expect(await oc(['get', 'mcp', 'worker', '-o', 'jsonpath={.spec.maxUnavailable}'])).toBe('2');
  expect(all + readFileSync(join(dir, '.openshift_install.log'), 'utf8')).not.toContain(LOGIN);
  expect(readdirSync(join(lab.disk('w1'), 'var/lib/slipway'))).not.toContain('pki');
});

test('a pod finds a Service on another host by name, with an image that came by proxy from a mirror', async () => {
  const spec = {
    type: 'NodePort',
    selector: { app: 'web' },
    ports: [{ port: 80, targetPort: 8080, nodePort: 30_100 }],
  };
  const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec };
  const items = [
    pod('web', 'w1', 'exec httpd -f -p 8080 -h /', { image }),
    pod('client', 'w2', 'sleep 1d', { image }),
    service,
  ];
  await oc(['apply', '-f', '-'], { apiVersion: 'v1', kind: 'List', items });
  await expect.poll(askWeb, { interval: 1000 }).toBe('web');
  expect(registryLog).toMatch(/^proxy [^]*^registry \/v2\/copy\/tools\/busybox\/manifests/m);
  expect(
    (
      await lab.run('busybox', ['wget', '-qO-', `http://${lab.address('m2')}:30100/etc/hostname`], {
        env: { http_proxy: '' },
      })
    ).stdout,
  ).toBe('web');
});

test("restarting a host's agent restarts nothing else, and a rebooted host comes back by itself", async () => {
  const kubelet = () => lab.ssh('w1', 'pidof kubelet');
  const before = await kubelet();
  await lab.ssh('w1', 'systemctl restart slipway-agent');
  await lab.powerOff('w2');
  await lab.powerOn('w2');
  await expect.poll(askWeb, { interval: 1000, timeout: 120_000 }).toBe('web');
  expect(await kubelet()).toBe(before);
});

test('a host that is added to the inventory joins, and so does one with a join bundle', async () => {
  await lab.install('w4');
  const bundle = join(lab.root, 'w4.tar');
  const { report } = await succeed(
    'create',
    'join-bundle',
    'w4',
    '--address',
    lab.address('w4'),
    '--to',
    bundle,
    '--shared-kernel',
  );
  await lab.ssh('w4', /as root: (.*)/.exec(report.summary)[1].replace('w4.tar', '-'), { inputFile: bundle });

  writeInventory([line('w1'), line('w2'), '[new_nodes]', line('w3', 'openshift_schedulable=false')]);
  const { stderr } = await create();
  expect(stderr.match(/Installing .*/g)).toEqual([`Installing worker w3 (${lab.address('w3')})`]);
  expect(await oc(['get', 'nodes', 'w3', 'w4', '--no-headers'])).toMatch(
    /^w3 +Ready,SchedulingDisabled .*\nw4 +Ready /,
  );
});

test('destroy asks first, and then leaves nothing on the hosts', async () => {
  expect((await slipway('destroy', 'cluster')).report.causes[0].code).toBe('NotConfirmed');
  await succeed('destroy', 'cluster', '--yes');
  const traces =
    'ps -e -o comm= | grep -E "kube|etcd|containerd|coredns|node|httpd|sleep"; grep -E "kubelet|slipway" /proc/mounts; nft list tables; ip route show proto 83';
  for (const name of [...MASTERS, 'w1', 'w2', 'w3']) {
    expect(
      await lab.ssh(
        name,
        `${traces}; ls -d /opt/slipway /var/lib/slipway /var/lib/kubelet /etc/slipway/agent.json 2>/dev/null; true`,
      ),
    ).toBe('');
  }
});
