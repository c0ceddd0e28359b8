import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { listInventory } from '../../src/install/inventory/listing.ts';
import { readInventory } from '../../src/install/inventory/read-inventory.ts';
import { InvalidInput } from '../../src/system/errors.ts';
import { shellWord } from '../../src/system/text.ts';
import { ansibleListing, folderOf, inventoryFile } from '../support/inventory.ts';

const seed = Number(process.env.SEED ?? 1);
const sample = (arbitrary, numRuns) => fc.sample<string>(arbitrary, { seed, numRuns });
const pick = (text) => fc.constantFrom<string>(...text.split(' '));
const spliced = (pieces, maxLength) => fc.array(pieces, { minLength: 1, maxLength }).map((parts) => parts.join(''));

async function listings(...sources) {
  const ours = await readInventory(sources).then(
    (inventory) => JSON.parse(listInventory(inventory)),
    (error) => (error instanceof InvalidInput ? undefined : Promise.reject(error)),
  );
  // Python has a zero with a sign, which is the same number.
  return [ours, JSON.parse(JSON.stringify((await ansibleListing(...sources)) ?? null)) ?? undefined];
}

const scalar = pick(
  String.raw`True False None true no 0 7 -3 +4 010 00 1_000 1__0 0x1F 0o17 0b11 3.10 .5 5. 1e3 1.5e-3 1.2.3 10.0.0.1 ` +
    String.raw`12345678901234567890123 '' 'a' "b" 'it\'s' "\x41\u00e9\101\n\q" r'\d' u'x' '''t''' 'a''b' 'é' '#' v3.9 $(id) a=b`,
);
const { literal } = fc.letrec<{ literal: string }>((tie) => ({
  literal: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc
      .tuple(pick('[] ()'), fc.array(tie('literal'), { maxLength: 3 }), fc.constantFrom('', ',', ' '))
      .map(([[open, close], items, tail]) => `${open}${items.join(', ')}${tail}${close}`),
    fc
      .array(fc.tuple(pick(`'a' "b" 'c.d/e' name`), tie('literal')), { maxLength: 3 })
      .map((pairs) => `{${pairs.map((pair) => pair.join(': ')).join(', ')}}`),
  ),
}));

describe('values', () => {
  test('in INI files are read as Python reads them', async () => {
    const noise = spliced(fc.oneof(scalar, fc.constantFrom(...` ,[]()'"#-\\:`.split(''))), 4);
    const values = [...sample(literal, 1500), ...sample(noise, 3000)];
    const hosts = values.map((value, index) => `h${index} v=${shellWord(value)}`);
    const variables = values.map((value, index) => `v${index} = ${value}`);
    const [ours, theirs] = await listings(inventoryFile([...hosts, '[g]\none\n[g:vars]', ...variables].join('\n')));
    expect(theirs.g.hosts).toEqual(['one']);
    expect(ours).toEqual(theirs);
  });

  test('on host lines are split as a shell splits them', async () => {
    const piece = fc.constantFrom(
      'a',
      '5',
      '\\ ',
      '\\"',
      '"x y"',
      `'x "y'`,
      '"\\"\\\\\\n"',
      "''",
      '"#"',
      '#',
      ' k=',
      '\tj=',
      ';',
    );
    const lines = sample(spliced(piece, 6), 1000).map((text, index) => `h${index} v=${text}x`);
    const [ours, theirs] = await listings(inventoryFile(lines.join('\n')));
    expect(theirs.ungrouped.hosts).toHaveLength(1000);
    expect(ours).toEqual(theirs);
  });

  test('in YAML files are read as YAML 1.1', async () => {
    const values = [
      ...sample(spliced(pick('0 1 7 9 59 _1 . :3 e+1 e2 0x1 0b1'), 4), 1500).flatMap((text) => [text, `-${text}`]),
      ...'yes No ON off y n True tRue ~ null Null 2001-12-14 2001-1-2t3:04:05.10-5 2001-12-14T21:59:43Z'.split(' '),
      ...['"yes"', '!!str 5', '!unsafe "{{ x }}"', '!vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3132', '[\n1,\n2\n]'],
      ...['&base {a: 1, b: 2}', '{<<: *base, b: 3}', '{1: a, 2: b}', '>\n  folded\n  text', '"two\nlines"'],
    ];
    const variables = values.map((value, index) => `v${index}: ${value}`).join('\n');
    const json = '{\n\t"a": 1e3, "b": [1.5, "yes", null], "c": "\\u00e9"\n}';
    const [ours, theirs] = await listings(
      folderOf({ hosts: 'h', 'host_vars/h': variables, 'group_vars/all.json': json }),
    );
    expect(theirs._meta.hostvars.h.a).toBe(1000);
    expect(ours).toEqual(theirs);
  });
});

describe('whole inventories', () => {
  const pattern = pick(
    'a b c.example.com n1 n2 n[1:3] n[08:11] n[:2] n[1:9:4].x r[a:c]-[1:2] [y:B]z n[3:1] a:2222 n[1:2]:22 ' +
      '10.0.0.[1:2] 10.0.0.1:23 [2001:db8::1]:24 2001:db8::2 under_:25 $(id);x',
  );
  const variables = fc.dictionary(pick('x y z ansible_port'), fc.integer({ min: 1, max: 999 }), { maxKeys: 2 });
  const NAMES = ['all', 'OSEv3', 'masters', 'nodes', 'a-b', 'etcd', 'ungrouped'];
  const group = (name, index) =>
    fc.record({
      name: fc.constant(name),
      hosts: fc.array(fc.tuple(pattern, variables), { maxLength: 3 }),
      vars: fc
        .tuple(variables, pick('0 1 1 2'))
        .map(([vars, priority]) => ({ ...vars, ansible_group_priority: +priority })),
      children: fc.shuffledSubarray(NAMES.slice(index + 1, -1)),
    });
  const groups = fc.tuple(...NAMES.map(group)).chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
  const variableFiles = fc.dictionary(
    pick(
      'group_vars/all.yml group_vars/nodes group_vars/nodes.yaml group_vars/masters/1.yml group_vars/masters/2/3.json ' +
        'group_vars/masters/4.txt group_vars/OSEv3.json group_vars/ungrouped host_vars/n1.yml host_vars/c.example.com',
    ),
    variables.map((values) => JSON.stringify(values)),
  );
  const assignments = (values) => Object.entries(values).map((pair) => pair.join('='));
  const iniSections = ({ name, hosts, vars, children }) => [
    [`[${name}]`, ...hosts.map(([host, values]) => [host, ...assignments(values)].join(' '))].join('\n'),
    [`[${name}:vars] # note`, ...assignments(vars)].join('\n'),
    [`[${name}:children]`, '; note', ...children].join('\n'),
  ];
  const ini = groups.chain((all) => {
    const sections = all.flatMap(iniSections);
    return fc.shuffledSubarray(sections, { minLength: sections.length }).map((shuffled) => shuffled.join('\n\n'));
  });
  const yaml = groups.map((all) =>
    all
      .map(({ name, hosts, vars, children }) => {
        const content = {
          hosts: Object.fromEntries(hosts),
          vars,
          children: Object.fromEntries(children.map((child) => [child, null])),
        };
        return `${name}: ${JSON.stringify(content)}`;
      })
      .join('\n'),
  );
  const sources = fc.oneof(
    fc.record({ hosts: ini }),
    fc.record({ hosts: yaml }),
    fc.record({ '1.yml': yaml, 'more/2': ini, 'skipped.ini': fc.constant('[broken') }),
  );

  test.each(fc.sample(fc.tuple(sources, variableFiles), { seed, numRuns: 30 }))(
    'generated %#',
    async (hosts, files) => {
      const [ours, theirs] = await listings(folderOf({ ...hosts, ...files }));
      expect(theirs).toBeDefined();
      expect(ours).toEqual(theirs);
    },
  );

  test('from several sources', async () => {
    const first = folderOf({ hosts: '[g]\nh', 'group_vars/g': 'x: 1', 'group_vars/all': 'y: 1' });
    const second = folderOf({ hosts: '[g:vars]\nz=2\n[k]\nk v=1\nother', 'group_vars/all': 'x: 2\ny: 2' });
    const [ours, theirs] = await listings(join(first, 'hosts'), second);
    expect(theirs._meta.hostvars.h).toEqual({ x: 1, y: 2, z: 2 });
    expect(ours).toEqual(theirs);
  });

  test.each([
    '[g:vars]\nx=1',
    '[g:children]\nh',
    '[g:other]',
    '[a b]',
    'h x',
    'h x="',
    'h:',
    'n[01:100]',
    'n[c:a]',
    'n[1]',
  ])('refused by both: %j', async (text) =>
    expect(await listings(inventoryFile(text, 'hosts.ini'))).toEqual([undefined, undefined]),
  );
});
