// A master and a worker on hosts with sshd and systemd, reached by a virtual address, and restored onto another host.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { afterAll, expect, test } from 'vitest';
import { ENTRY } from '../support/cli.ts';
import { SshLab } from '../support/ssh-lab.ts';

const VIP = '192.168.77.200';
const lab = new SshLab();
const [dir, inventory] = [join(lab.root, 'cluster'), join(lab.root, 'hosts')];
afterAll(() => lab.dispose());

async function slipway(...args) {
  return lab.run(process.execPath, [ENTRY, ...args, '--dir', dir], { reject: false, all: true });
}

async function succeed(...args) {
  const { exitCode, all } = await slipway(...args);
  expect(exitCode, all).toBe(0);
}

async function oc(...args) {
  const env = { KUBECONFIG: join(dir, 'auth/kubeconfig'), KUBECACHEDIR: join(lab.root, 'oc-cache') };
  return (await lab.run(process.env.OC ?? 'oc', [...args, '--request-timeout=20s'], { env })).stdout;
}

function writeInventory(master) {
  const line = (name) => `${name} ansible_host=${lab.address(name)}`;
  const variables = [
    'ansible_user=root',
    `ansible_ssh_private_key_file=${lab.key}`,
    `ansible_ssh_common_args=-F none -o UserKnownHostsFile=${lab.knownHosts}`,
  ];
  writeFileSync(
    inventory,
    ['[all:vars]', ...variables, '[masters]', line(master), '[nodes]', line('w1'), ''].join('\n'),
  );
}

test('a backup is restored onto a host with another address, and the worker follows', {
  timeout: 720_000,
}, async () => {
  await lab.start(['old', 'w1', 'new']);
  mkdirSync(dir);
  const config = { apiVersion: 'v1', metadata: { name: 'lab' }, baseDomain: 'example.test' };
  writeFileSync(join(dir, 'install-config.yaml'), dump({ ...config, platform: { none: { apiVIPs: [VIP] } } }));
  writeInventory('old');
  await succeed('create', 'cluster', '-i', inventory, '--timeout', '5m');
  expect(await oc('whoami', '--show-server')).toBe(`https://${VIP}:6443`);
  await oc('create', 'secret', 'generic', 'kept', '--from-literal=password=as before');
  await succeed('backup');
  const kubelet = await lab.ssh('w1', 'pidof kubelet');

  await lab.powerOff('old');
  expect(await slipway('restore', '--yes')).toMatchObject({ exitCode: 2, all: expect.stringContaining('-i') });
  writeInventory('new');
  await succeed('restore', '-i', inventory, '--yes', '--timeout', '5m');
  expect(atob(await oc('get', 'secret', 'kept', '-o', 'jsonpath={.data.password}'))).toBe('as before');
  expect(await oc('get', 'nodes', '-o', 'name')).toBe('node/new\nnode/w1');
  const renewed = () => oc('get', 'lease', 'w1', '-n', 'kube-node-lease', '-o', 'jsonpath={.spec.renewTime}');
  const restored = Date.now();
  await expect.poll(async () => Date.parse(await renewed()), { interval: 1000 }).toBeGreaterThan(restored);
  expect(await lab.ssh('w1', 'pidof kubelet')).toBe(kubelet);
});
