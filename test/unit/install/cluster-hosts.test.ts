import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readClusterHosts } from '../../../src/install/inventory/cluster-hosts.ts';
import { folderOf, inventoryFile } from '../../support/inventory.ts';

test('hosts come with their roles, settings and the place that gave each', async () => {
  const folder = folderOf({
    hosts: [
      '[masters]',
      'm1:2222 openshift_hostname=M1.example.com openshift_ip=192.0.2.1',
      '[etcd:children]',
      'masters',
      '[nodes]',
      `m1 openshift_schedulable=false openshift_node_labels="{'region': 'infra', 'rack': 7}"`,
      'w1 ansible_host=192.0.2.2 ansible_user=new ansible_ssh_user=old',
      '[new_nodes]',
      `'$(w2)' ansible_ssh_common_args='-o "ProxyCommand ssh -W %h:%p jump"'`,
      '[all:vars]',
      'openshift_upgrade_nodes_serial="20%"',
      'openshift_upgrade_control_plane_nodes_max_fail_percentage=10',
      'openshift_master_cluster_method="{{ method }}"',
    ].join('\n'),
    'group_vars/nodes.yml': '---\nansible_become: yes\n',
  });
  const file = join(folder, 'hosts');
  const { hosts, upgrade, remarks } = await readClusterHosts(folder);
  expect(hosts).toMatchObject([
    {
      name: 'm1',
      role: 'master',
      line: 2,
      schedulable: { value: false, file, line: 6 },
      labels: { value: { region: 'infra', rack: '7' }, line: 6 },
      nodeName: { value: 'm1.example.com' },
      address: { value: '192.0.2.1' },
      connection: {
        host: { value: 'm1' },
        port: { value: 2222, line: 2 },
        become: { value: true, file: join(folder, 'group_vars/nodes.yml'), line: 2 },
      },
    },
    { name: 'w1', role: 'worker', connection: { host: { value: '192.0.2.2' }, user: { value: 'old' } } },
    { name: '$(w2)', role: 'worker', connection: { commonArgs: { value: ['-o', 'ProxyCommand ssh -W %h:%p jump'] } } },
  ]);
  expect(upgrade).toMatchObject({ worker: { serial: { value: '20%' } }, master: { maxFailPercentage: { value: 10 } } });
  expect(remarks).toMatchObject([{ file, line: 13, path: 'openshift_master_cluster_method', kind: 'not-exercised' }]);
});

test.each([
  ['[etcd]\ne1', /:4: etcd: etcd runs on the masters only/],
  ['[new_masters]\nm4', /:4: new_masters: /],
  ['[all:vars]\nansible_ssh_pass=s3cret', /^[^\n]*:4: ansible_ssh_pass: Slipway uses no passwords[^\n]*$/],
  ['m1 ansible_become_password=s3cret', /:3: ansible_become_password: /],
  ['m1 ansible_connection=local', /:3: ansible_connection: must be ssh/],
  ['m1 ansible_become_method=su', /:3: ansible_become_method: must be sudo/],
  ['m1 ansible_host=-V', /:3: ansible_host: must be one word/],
  ['-V', /:3: a host without ansible_host/],
  ['m1 ansible_port=0', /:3: ansible_port: must be a port/],
  ['m1 openshift_schedulable=flase', /:3: openshift_schedulable: must be true or false/],
  ['m1 openshift_ip="{{ address }}"', /:3: openshift_ip: is a Jinja template/],
  [`m1 openshift_node_labels="{'a b': 'c'}"`, /:3: openshift_node_labels: must be a mapping/],
  ['[all:vars]\nopenshift_hostname=same', /:4: two hosts have the node name same/],
  ['m2 openshift_upgrade_control_plane_nodes_serial=2', /:3: this upgrade setting must be the same/],
])('%j is refused', async (text, message) => {
  const error = await readClusterHosts(inventoryFile(`[masters]\nm[1:3]\n${text}`)).catch((thrown) => thrown);
  expect(error).toMatchObject({ exit: 3, message: expect.stringMatching(message) });
  expect(error.message).not.toContain('s3cret');
});

test('a value from the vault is refused only where it is used', async () => {
  const withVault = (name) => inventoryFile(`masters:\n  hosts:\n    m1:\n      ${name}: !vault |\n        3132\n`);
  await expect(readClusterHosts(withVault('ansible_user'))).rejects.toThrow(/:4: ansible_user: is encrypted/);
  expect((await readClusterHosts(withVault('other'))).hosts).toHaveLength(1);
});

test('an inventory needs a master', async () => {
  await expect(readClusterHosts(inventoryFile('[nodes]\nw1'))).rejects.toThrow(/masters: the group has no host/);
});
