// Updates of hosts with sshd and systemd.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { REVISION } from '../../src/release/releases.ts';
import { ENTRY } from '../support/cli.ts';
import { SshLab } from '../support/ssh-lab.ts';
import { machineConfig, NEW, OLD, UPGRADE } from '../support/upgrade.ts';

const lab = new SshLab();
const dir = join(lab.root, 'cluster');

const slipway = (...args) => lab.run(process.execPath, [ENTRY, ...args, '--dir', dir]);
async function oc(args, input) {
  const env = { KUBECONFIG: join(dir, 'auth/kubeconfig'), KUBECACHEDIR: join(lab.root, 'oc-cache') };
  return (await lab.run(process.env.OC ?? 'oc', args, { env, input: JSON.stringify(input) })).stdout;
}
const ofWorkerPool = (path) => oc(['get', 'mcp/worker', '-o', `jsonpath={${path}}`]);
const said = (type) => ofWorkerPool(`.status.conditions[?(@.type=="${type}")].message`);

beforeAll(async () => {
  await lab.start(['m1', 'w1']);
  const inventory = `[all:vars]
ansible_user=root
ansible_ssh_private_key_file=${lab.key}
ansible_ssh_common_args=-F none -o UserKnownHostsFile=${lab.knownHosts}
openshift_upgrade_nodes_serial=50%
[masters]
m1 ansible_host=${lab.address('m1')}
[nodes]
w1 ansible_host=${lab.address('w1')}
`;
  writeFileSync(join(lab.root, 'hosts'), inventory);
  await slipway('create', 'cluster', '-i', join(lab.root, 'hosts'), '--release', OLD, '--timeout', '200s');
});
afterAll(() => lab.dispose());

test('asked with oc alone, the hosts refuse a release that they lack, and say how to get it', async () => {
  await oc(['adm', 'upgrade', '--to', NEW]);
  await expect
    .poll(() => oc(['adm', 'upgrade']), { interval: 1000 })
    .toMatch(/ReleaseAccepted=False.*has not been brought to this host, which `slipway upgrade --dir` does/s);
  expect(await oc(['get', 'clusterversion/version', '-o', 'jsonpath={.status.history[*].version}'])).toBe(OLD);
});

test("the release is copied over ssh, though the command is killed, and rolls at the inventory's pace", async () => {
  expect(await ofWorkerPool('.spec.maxUnavailable')).toBe('50%');
  const incoming = join(lab.disk('m1'), 'opt/slipway/releases/.incoming');
  const copying = () => existsSync(join(incoming, `opt/slipway/releases/${NEW}-${REVISION}/bin`));
  const verifying = (output) => output.includes('to verify');
  for (const moment of [copying, verifying]) {
    const command = slipway(...UPGRADE);
    let output = '';
    command.stderr.on('data', (chunk) => (output += chunk));
    await expect.poll(() => moment(output), { interval: 20 }).toBe(true);
    command.kill('SIGKILL');
    await expect(command).rejects.toMatchObject({ signal: 'SIGKILL' });
  }
  expect((await slipway(...UPGRADE)).stderr).not.toContain('Copying');
  expect(existsSync(incoming)).toBe(false);
  expect(await oc(['get', 'nodes', '-o', 'jsonpath={..kubeletVersion}'])).toBe(`v${NEW} v${NEW}`);
  expect(existsSync(join(lab.disk('w1'), `opt/slipway/releases/${NEW}-${REVISION}/bin/etcd`))).toBe(false);
});

test('a unit is started, and one that fails gives way to the one before it', async () => {
  const withUnit = (command) => {
    const contents = `[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=${command}\n[Install]\nWantedBy=multi-user.target\n`;
    return machineConfig('50-hello', 'worker', { units: [{ name: 'hello.service', enabled: true, contents }] });
  };
  const unitFile = join(lab.disk('w1'), 'etc/systemd/system/hello.service');
  const state = () => lab.ssh('w1', 'systemctl is-active hello; systemctl is-enabled hello', { reject: false });

  await oc(['apply', '-f', '-'], withUnit('/bin/true'));
  await expect.poll(state, { interval: 1000 }).toBe('active\nenabled');
  await expect.poll(() => said('Updated'), { interval: 1000 }).toContain('All nodes are updated');

  await oc(['apply', '-f', '-'], withUnit('/bin/false'));
  await expect.poll(() => said('Degraded'), { interval: 1000 }).toMatch(/went back.*hello\.service/);
  expect([readFileSync(unitFile, 'utf8'), await state()]).toEqual([
    expect.stringContaining('/bin/true'),
    'active\nenabled',
  ]);

  await oc(['delete', 'mc/50-hello']);
  await expect.poll(() => existsSync(unitFile)).toBe(false);
  expect(await state()).toMatch(/^inactive/);
});
