import { describe, expect, test } from 'vitest';
import { preflight } from '../../../src/upgrade/preflight/preflight.ts';
import { slipway, slipwayJson } from '../../support/cli.ts';
import { codesOf, namesOf } from '../../support/cluster-objects.ts';
import { inventoryFile } from '../../support/inventory.ts';

const INFRA = `openshift_node_labels="{'region': 'infra'}"`;

function inventory({ master = '', infra = INFRA, app = '', more = '', vars = '' } = {}) {
  const lines = ['[masters]', 'm[1:3]', '[nodes]', `m[1:3] ${master}`, `i[1:2] ${infra}`, `a1 ${app}`, more];
  return inventoryFile([...lines, '[all:vars]', vars].join('\n'));
}

const check = (parts, to = '3.9') =>
  preflight({ paths: [], inventory: [inventory(parts)], to }, () => expect.unreachable());

test('unschedulable masters are named with their line, the console and the remedy', async () => {
  const file = inventory({ master: 'openshift_schedulable=false ansible_ssh_pass=s3cret' });
  const { exitCode, report, all } = await slipwayJson(['preflight', '-i', file, '--to', '3.9']);
  expect(exitCode).toBe(10);
  expect(report.causes).toMatchObject([
    {
      code: 'NodesUnschedulable',
      message: expect.stringContaining('webconsole'),
      remedy: expect.stringContaining(`Remove openshift_schedulable=false from the inventory (${file}:4)`),
    },
  ]);
  expect(report.causes[0].evidence[0]).toEqual({ source: `${file}:4`, text: 'openshift_schedulable=false' });
  expect(namesOf(report.causes[0].objects)).toEqual(['m1', 'm2', 'm3']);
  expect(all).not.toContain('s3cret');
  expect((await slipway(['preflight', '-i', inventory(), '--to', '3.9'])).exitCode).toBe(0);
});

describe('to 3.9', () => {
  const master = 'openshift_schedulable=False';
  const compute = 'node-role.kubernetes.io/compute=true';

  test.each([
    [{ master: 'openshift_schedulable=ture' }, ['NodesUnschedulable'], []],
    [{ vars: 'openshift_schedulable=no', infra: `${INFRA} openshift_schedulable=YES` }, ['NodesUnschedulable'], []],
    [{ master, more: 'm2 openshift_schedulable=true' }, [], ['MastersUnschedulable']],
    [{ master, vars: 'openshift_web_console_install=false' }, [], ['MastersUnschedulable']],
    [{ master, vars: `osm_disabled_features=['WebConsole']` }, [], ['MastersUnschedulable']],
    [{ master, vars: `openshift_web_console_nodeselector={"region":"infra"}` }, [], ['MastersUnschedulable']],
    [{ infra: '' }, ['WorkloadFitsNoNode'], []],
    [{ infra: '', vars: 'openshift_hosted_manage_router=false\nopenshift_hosted_manage_registry=no' }, [], []],
    [{ infra: '', vars: `openshift_router_selector=${compute}\nopenshift_hosted_registry_selector=''` }, [], []],
    [{ infra: `openshift_node_labels="{'role': 'edge'}"`, vars: 'openshift_hosted_infra_selector=role=edge' }, [], []],
    [{ infra: `${INFRA} openshift_schedulable=false` }, ['NodesUnschedulable'], []],
    [{ more: 'i1 openshift_schedulable=false' }, [], ['NodesUnschedulable']],
    [{ vars: 'openshift_hosted_router_replicas=3' }, ['WorkloadFitsNoNode'], []],
    [{ vars: 'openshift_hosted_registry_replicas=3' }, [], []],
    [{ vars: 'openshift_release=v3.7' }, [], ['ReleaseNotRaised']],
    [{ vars: 'openshift_release=3.6' }, ['IllegalVersionHop'], []],
    [{ vars: 'openshift_release=3.10' }, ['IllegalVersionHop'], []],
    [{ more: '[etcd]\nm[1:2]' }, [], ['EtcdCannotSpareMember']],
    [{ app: 'openshift_hostname="{{ name }}"' }, [], []],
  ])('%j', async (parts, causes, notes) => {
    const report = await check(parts);
    expect([codesOf(report.causes), codesOf(report.notes)]).toEqual([causes, notes]);
  });

  test('one unschedulable master is too many for the playbooks from 3.9.30 on', async () => {
    const parts = { more: 'm2 openshift_schedulable=false' };
    expect((await check(parts, '3.9.14')).verdict).toBe('healthy');
    expect(codesOf((await check(parts, 'v3.9.30')).causes)).toEqual(['MastersUnschedulable']);
  });

  test('a template in a variable that decides is refused', async () => {
    await expect(check({ master: 'openshift_schedulable="{{ x }}"' })).rejects.toThrow(
      /:4: openshift_schedulable: is a Jinja/,
    );
  });
});

describe('to 3.10 and 3.11', () => {
  const group = (name) => `openshift_node_group_name=node-config-${name}`;
  const grouped = { master: group('master'), infra: group('infra'), app: group('compute') };
  const own = `openshift_node_groups=[{'name': 'node-config-master', 'labels': ['node-role.kubernetes.io/infra=true'], 'edits': '{{ e }}'}]`;

  test.each([
    [grouped, '3.11', []],
    [{}, '3.10', ['NodeGroupMissing']],
    [{ ...grouped, infra: `${group('compute')} ${INFRA}` }, '3.10', ['WorkloadFitsNoNode']],
    [{ ...grouped, app: `${group('compute')} ${INFRA}` }, '3.11', ['VariableRemoved']],
    [{ ...grouped, vars: `openshift_console_nodeselector={'a': 'b'}` }, '3.10', []],
    [{ ...grouped, vars: `openshift_console_nodeselector={'a': 'b'}` }, '3.11', ['WorkloadFitsNoNode']],
    [{ infra: '', vars: `${own}\n${group('master')}` }, '3.11', []],
    [{ ...grouped, vars: own }, '3.11', ['NodeGroupMissing']],
  ])('%j to %s', async (parts, to, causes) => {
    expect(codesOf((await check(parts, to)).causes)).toEqual(causes);
  });
});
