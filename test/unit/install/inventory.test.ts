import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readInventory } from '../../../src/install/inventory/read-inventory.ts';
import { slipway, slipwayJson } from '../../support/cli.ts';
import { folderOf, inventoryFile } from '../../support/inventory.ts';

const list = (path) => slipway(['inventory', 'list', '-i', path]);

describe('inventory list', () => {
  const text = '[masters]\nm[1:2] n=12345678901234567890 __proto__=x\n\n[masters:vars]\nlabels={"a": True}\n';

  test('prints groups and variables, with large numbers exact', async () => {
    const { stdout } = await list(inventoryFile(text));
    expect(JSON.parse(stdout)).toMatchObject({
      all: { children: ['ungrouped', 'masters'] },
      masters: { hosts: ['m1', 'm2'] },
      _meta: { hostvars: { m2: { labels: { a: true } } } },
    });
    expect(stdout).toContain('"n": 12345678901234567890');
    expect(stdout).toContain('"__proto__": "x"');
  });

  test('gives the same for a file with a byte order mark, CRLF and tabs', async () => {
    const saved = `\uFEFF${text.replaceAll('\n', ' \r\n').replace('] n', ']\tn')}`;
    expect((await list(inventoryFile(saved))).stdout).toBe((await list(inventoryFile(text))).stdout);
  });

  test('refuses a script without running it', async () => {
    const script = inventoryFile('#!/bin/sh\ntouch "$0.ran"\n');
    chmodSync(script, 0o755);
    const { exitCode, report } = await slipwayJson(['inventory', 'list', '-i', script]);
    expect(exitCode).toBe(3);
    expect(report.causes[0].message).toContain('inventory script');
    expect(existsSync(`${script}.ran`)).toBe(false);
  });

  test('warns of what is passed over', async () => {
    const { stderr, exitCode } = await list(inventoryFile('g:\n  host:\n    a:\n  hosts:\n    n[3:1]:\n'));
    expect(exitCode).toBe(0);
    expect(stderr).toMatch(/hosts:2: "host" is skipped.*\n.*hosts:5: the range runs backwards/);
  });
});

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

test.each([
  ['[a]\nh\n[b:vars]\nx=1', /hosts:3: the group "b" is not declared/],
  ['[a:children]\nb\n[b:children]\na', /hosts:[24]: the group "[ab]" is among its own children/],
  ['[a]\n\nh password=s3cret s3cret', /hosts:3: word 3 is not name=value/],
  ['[a]\nh password="s3cret', /hosts:2: a quote is not closed/],
  ['[a]\n[a:vars]\ns3cret', /hosts:3: \[a:vars] takes one name=value/],
  ['[a]\nn[1:99999999999]', /hosts:2: the range stands for more than 50000 hosts/],
  ['n[1:999][1:999][1:999]', /hosts:1: the range stands for more than/],
  ['n[1:9:0]', /hosts:1: a range must be/],
  [`n[1:40000] ${lines(30, (index) => `v${index}=1`).replaceAll('\n', ' ')}`, /hosts:1: with ranges expanded/],
  [`h x=${'['.repeat(5000)}`, /hosts:1: the value is nested/],
  [`${lines(5000, (index) => `[g${index}:children]\ng${index + 1}`)}\n[g5000]`, /groups are nested more than 64/],
  ['all:\n  hosts:\n    - a', /hosts:2: "hosts" must be a mapping/],
  ['all:\n\thosts:', /hosts:2: not valid YAML: indent with spaces/],
  ['all:\n  vars:\n    password: *s3cret', /hosts:3: not valid YAML: an unknown tag or alias/],
  ['all:\n  vars:\n    a: {{ b }}', /hosts:3: not valid YAML: put a value that starts with {{ in quotes/],
  [`a0: &a0 [1]\n${lines(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`, /with its aliases expanded/],
  ['---\nplugin: aws_ec2', /hosts:2: this configures an inventory plugin/],
  ['$ANSIBLE_VAULT;1.1;AES256\n3132', /hosts:1: the file is encrypted with Ansible Vault/],
  [Buffer.from('[a]\nh', 'utf16le'), /not UTF-8/],
  [Buffer.from('# café\nh x=café', 'latin1'), /hosts:2: the line is not UTF-8/],
])('bad inventory %# is refused with its place, and no secret', async (text, message) => {
  const error = await readInventory([inventoryFile(text)]).catch((thrown) => thrown);
  expect(error).toMatchObject({ exit: 3, message: expect.stringMatching(message) });
  expect(error.message).not.toContain('s3cret');
});

test('a host name does not lead out of host_vars', async () => {
  const folder = folderOf({ hosts: '../other', 'other.yml': 'x: 1', 'host_vars/h': '' });
  const inventory = await readInventory([join(folder, 'hosts')]);
  expect([...inventory.hosts.values()].map((host) => inventory.variablesOf(host).size)).toEqual([0]);
});
