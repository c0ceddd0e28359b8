import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readDump } from '../../../src/evidence/files/dumps/read-dump.ts';
import { EVENT_REASONS } from '../../../src/evidence/kinds.ts';
import { residentOf } from '../../../src/evidence/preflight/read-facts.ts';
import { SnapshotBuilder } from '../../../src/evidence/snapshot-builder.ts';
import { listOf, node, recordedFile, yaml } from '../../support/evidence.ts';

const RUNS = { seed: 1, numRuns: 300 };
const nodes = listOf(node('a'), node('b'));
const json = (value, indent = 4) => `${JSON.stringify(value, null, indent)}\n`;

async function parsed(text, chunkSize, options) {
  const bytes = Buffer.from(text);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkSize) chunks.push(bytes.subarray(at, at + chunkSize));
  const seen = { objects: [], losses: [], lists: 0 };
  const listener = {
    object: (object) => seen.objects.push(object),
    list: () => seen.lists++,
    text: () => undefined,
    lost: (reason) => seen.losses.push(reason),
  };
  await readDump(chunks, listener, options);
  return seen;
}

describe('a dump gives its objects', () => {
  test.each([
    ['a list', yaml(nodes)],
    ['indented items', yaml(nodes, { seqNoIndent: false })],
    ['items in flow style', yaml(nodes, { flowLevel: 1 })],
    ['several documents', `---\n${yaml(node('a'))}---\n${yaml(node('b'))}...\n`],
    ['objects joined with cat', yaml(node('a')) + yaml(node('b'))],
    ['lists joined with cat', yaml(listOf(node('a'))) + yaml(listOf(node('b')))],
    ['items copied out of a list', yaml(nodes.items)],
    ['CRLF and a byte order mark', `\ufeff${yaml(nodes).replaceAll('\n', '\r\n')}`],
    ['no-break spaces', yaml(nodes).replaceAll(' ', '\u00a0')],
    ['a prompt and a fence', `See:\n\`\`\`yaml\n$ oc get nodes -o yaml\n${yaml(nodes)}\`\`\`\nThanks`],
    ['a root prompt between two', `# oc get node a -o yaml\n${yaml(node('a'))}# oc get node b\n${yaml(node('b'))}`],
    ['a Markdown indent', `See:\n\n${yaml(nodes).replace(/^/gm, '    ')}\nThanks\n`],
    ['parts left out', yaml(nodes).replace('  status:', '  ...\n  status:').replace('kind: List', '[...]\nkind: List')],
    ['JSON', json(nodes)],
    ['JSON with tabs and CRLF', json(nodes, '\t').replaceAll('\n', '\r\n')],
    ['JSON objects on one line', JSON.stringify(node('a')) + JSON.stringify(node('b'))],
    ['a JSON array', json(nodes.items)],
    ['JSON then YAML', `$ oc get\n${json(node('a'))}$ oc get\n${yaml(node('b'))}`],
    [
      "the API server's own list",
      JSON.stringify({
        kind: 'NodeList',
        apiVersion: 'v1',
        items: [{ metadata: { name: 'a' } }, { metadata: { name: 'b' } }],
      }),
    ],
  ])('from %s', async (_, text) => {
    const sink = await recordedFile(text);
    expect(sink.objects.map(({ object }) => `${object.kind} ${object.metadata.name}`)).toEqual(['Node a', 'Node b']);
    expect(sink.losses).toEqual([]);
  });

  test('with their lines, and the text around them with its own', async () => {
    const sink = await recordedFile(`$ oc get nodes -o yaml\n${yaml(nodes)}error: no route\n`);
    expect(sink.objects.map(({ source }) => source.split('/').at(-1))).toEqual(['input:4', 'input:10']);
    const lines = sink.texts[0].text.split('\n');
    expect([lines[0], lines[18], lines.filter(Boolean).length]).toEqual([
      '$ oc get nodes -o yaml',
      'error: no route',
      2,
    ]);
    expect([...sink.kinds]).toEqual(['Node']);
  });

  test('from one line of JSON that is longer than a chunk', async () => {
    const items = Array.from({ length: 40 }, (_, index) => ({ ...node(`n${index}`), note: '\\"}]'.repeat(3001) }));
    expect((await parsed(JSON.stringify(listOf(...items)), 4099)).objects).toEqual(items);
  });
});

test.each([
  ['a table', 'NAME   STATUS\na      Ready\n'],
  ['lines of a JSON log', '{"level":"error","msg":"no leader"}\n{"level":"info"}\n'],
  ['part of an object', 'kind: Node\nstatus:\n  conditions: []\n'],
  ['an open brace', 'before\n{ "a": \nand then prose\n'],
])('%s is text, unchanged', async (_, text) => {
  const sink = await recordedFile(text);
  expect(sink.texts.map((entry) => entry.text)).toEqual([text]);
  expect([sink.objects, sink.losses]).toEqual([[], []]);
});

describe('a broken dump gives the rest, says what was lost, and is not taken for a full list', () => {
  const three = listOf(node('a'), node('b'), node('c'));
  const cutIn = (text, word) => text.slice(0, text.lastIndexOf(word) + 3);
  test.each([
    ['a bad item', yaml(three).replace('name: b', 'name: "b'), ['a', 'c'], /input:9: it is not valid YAML$/],
    ['cut YAML', cutIn(yaml(three), 'Running'), ['a', 'b'], /input:15: it is cut short$/],
    ['cut JSON', cutIn(json(three), 'Running'), ['a', 'b'], /input:24: it is cut short$/],
    ['a list without its last lines', yaml({ apiVersion: 'v1', items: three.items }), ['a', 'b', 'c'], /cut short$/],
  ])('%s', async (_, text, names, loss) => {
    const sink = await recordedFile(text);
    expect(sink.names).toEqual(names);
    expect(sink.losses).toEqual([expect.stringMatching(loss)]);
    expect(sink.kinds.size).toBe(0);
  });
});

describe('an object past the limits is refused', () => {
  const head = 'apiVersion: v1\nkind: Node\nmetadata: {name: a}\n';
  const laughs = (levels, width) =>
    Array.from({ length: levels }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(width).fill(`*l${n}`).join(',')}]\n`).join(
      '',
    );
  test.each([
    ['a billion laughs', `${head}l0: &l0 ha\n${laughs(9, 10)}`, /limit of 1000000 values/],
    ['many aliases', `${head}l0: &l0 ha\n${laughs(1, 101)}`, /limit of 100 aliases/],
    ['a cycle', `${head}loop: &loop [*loop]\n`, /limit of 100 levels/],
    ['deep YAML', `${head}deep: ${'['.repeat(100_000)}${']'.repeat(100_000)}\n`, /limit of 100 levels/],
    ['deep JSON', `{"kind":"Node","deep":${'['.repeat(100_000)}${']'.repeat(100_000)}}`, /limit of 100 levels/],
    ['a huge value', `${head}big: ${'x'.repeat(33 * 2 ** 20)}\n`, /limit of 32 MiB/],
  ])('%s', async (_, text, reason) => {
    await expect(recordedFile(text)).rejects.toThrow(reason);
  });
});

describe('properties', () => {
  const tricky = fc.constantFrom(
    ...['\n', '\n\n', ' ', '  ', '- ', '---', '...', '# ', ': ', '"', "'", '\\', '{', '}', '[', ']', 'é', '€', 'word'],
    ...['kind: Pod', 'kind: Event', 'items:', 'apiVersion: v1', 'phase: Pending', 'FailedMount'],
  );
  const phrase = fc.array(tricky, { maxLength: 30 }).map((parts) => parts.join(''));
  const record = (fields, requiredKeys = Object.keys(fields)) =>
    fc.record(fields, { requiredKeys, noNullPrototype: true });
  const few = (arbitrary) => fc.array(arbitrary, { maxLength: 2 });
  const name = fc.stringMatching(/^[a-z]{1,8}$/);
  const time = fc.constantFrom('2027-01-01T00:00:00Z', '2027-01-02T00:00:00Z');
  const metadata = record(
    {
      annotations: record({ note: phrase }),
      creationTimestamp: time,
      deletionTimestamp: time,
      name,
      namespace: fc.constantFrom('openshift-dns', 'shop'),
    },
    ['name'],
  );
  const condition = record({
    message: phrase,
    status: fc.constantFrom('True', 'False'),
    type: fc.constantFrom('Ready', 'PodScheduled'),
  });
  const state = fc.constantFrom({ running: {} }, { terminated: {} }, { waiting: { reason: 'CrashLoopBackOff' } });
  const anObject = fc.oneof(
    record({
      apiVersion: fc.constant('v1'),
      kind: fc.constantFrom('Pod', 'Pod', 'Node'),
      metadata,
      spec: record({ containers: few(record({ args: few(phrase), name })), hostname: phrase, nodeName: name }, []),
      status: record(
        {
          conditions: few(condition),
          containerStatuses: few(record({ restartCount: fc.nat(9), state })),
          message: phrase,
          phase: fc.constantFrom('Pending', 'Running', 'Failed'),
        },
        [],
      ),
    }),
    record({
      apiVersion: fc.constant('v1'),
      involvedObject: record({ kind: fc.constantFrom('Pod', 'Event', 'Node'), name }),
      kind: fc.constant('Event'),
      message: phrase,
      metadata,
      reason: fc.oneof(fc.constant('Pulled'), fc.constantFrom(...EVENT_REASONS)),
    }),
  );
  const style = fc.record({
    seqNoIndent: fc.boolean(),
    lineWidth: fc.constantFrom(-1, 20),
    indent: fc.constantFrom(2, 4),
  });
  const write = fc.oneof(
    style.map((options) => (list) => yaml(list, options)),
    style.map((options) => (list) => yaml(list, options).replaceAll('\n', '\r\n')),
    fc.constantFrom(0, 2).map((indent) => (list) => json(list, indent)),
  );
  const dumps = [fc.array(anObject, { maxLength: 5 }), write, fc.integer({ min: 1, max: 500 })];

  test('item by item, in any chunks, gives what was written', async () => {
    const property = fc.asyncProperty(...dumps, async (all, written, size) => {
      const items = all.map((item) => ({ ...item, kind: 'Node' }));
      const seen = await parsed(written(listOf(...items)), size);
      expect(seen).toEqual({ objects: items, losses: [], lists: 1 });
    });
    await fc.assert(property, RUNS);
  });

  test('the shortcuts give the facts that a full parse gives', async () => {
    const factsOf = (objects) => {
      const builder = new SnapshotBuilder();
      for (const object of objects) builder.object(object, 'source');
      return builder.build();
    };
    let shortened = 0;
    const property = fc.asyncProperty(...dumps, async (items, written, size) => {
      const { objects, losses } = await parsed(written(listOf(...items)), size);
      expect([factsOf(objects), losses]).toEqual([factsOf(items), []]);
      if (JSON.stringify(objects).length < JSON.stringify(items).length) shortened++;
    });
    await fc.assert(property, { ...RUNS, numRuns: 1000 });
    expect(shortened).toBeGreaterThan(100);
  });

  test('the shortcuts keep all that preflight reads of a Pod', async () => {
    const bulky = fc.constantFrom('env', 'args', 'command', 'volumes', 'livenessProbe', 'securityContext');
    const container = record(
      {
        args: few(phrase),
        env: few(record({ name, value: phrase })),
        livenessProbe: record({ exec: record({ command: few(phrase) }) }),
        ports: few(record({ hostPort: fc.integer({ min: 1, max: 9 }) })),
        resources: record({ requests: record({ cpu: fc.constantFrom('1', '250m') }) }),
      },
      [],
    );
    const pod = record({
      apiVersion: fc.constant('v1'),
      kind: fc.constant('Pod'),
      metadata: record({ name, labels: fc.dictionary(bulky, name) }),
      spec: record({ containers: few(container), nodeName: name, volumes: few(record({ name })) }),
    });
    let shortened = 0;
    const property = fc.asyncProperty(few(pod), write, async (items, written) => {
      const { objects, losses } = await parsed(written(listOf(...items)), 500, { routineToo: true });
      expect([objects.map(residentOf), losses]).toEqual([items.map(residentOf), []]);
      if (JSON.stringify(objects).length < JSON.stringify(items).length) shortened++;
    });
    await fc.assert(property, RUNS);
    expect(shortened).toBeGreaterThan(30);
  });

  test("a collection's list that is cut anywhere gives only whole objects, and is never taken for whole", async () => {
    const property = fc.asyncProperty(...dumps, fc.nat(), async (all, written, size, cut) => {
      const items = all.map((item) => ({ ...item, kind: 'Node' }));
      const text = written(listOf(...items));
      const type = { apiVersion: 'v1', kind: 'Node' };
      const { objects, lists } = await parsed(text.slice(0, cut % text.length), size, { type });
      expect(objects).toEqual(lists > 0 ? items : items.slice(0, objects.length));
    });
    await fc.assert(property, RUNS);
  });

  test('any text is read to its end', async () => {
    const property = fc.asyncProperty(fc.array(phrase), async (lines) => {
      await expect(parsed(lines.join('\n'), 7)).resolves.toBeDefined();
    });
    await fc.assert(property, { ...RUNS, numRuns: 1000 });
  });
});
