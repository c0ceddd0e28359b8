import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { Zip, ZipDeflate, ZipPassThrough, zipSync } from 'fflate';
import { Header } from 'tar';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listOf, node, recorded, recordedFile, tarOf, tree, yaml } from '../../support/evidence.ts';

const MIB = 2 ** 20;
const ROOT = `must-gather.local.1/registry-example-test-sha256-${'0123456789abcdef'.repeat(8)}`;
const NODES = `${ROOT}/cluster-scoped-resources/core/nodes`;
const version = { apiVersion: 'config.openshift.io/v1', kind: 'ClusterVersion', metadata: { name: 'version' } };
const pod = (name, phase) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, status: { phase } });
const MUST_GATHER = {
  [`${ROOT}/a_plugin/old.log`]: 'level=error msg=long ago\n',
  [`${ROOT}/a_plugin/own.yaml`]: yaml({ ...node('of-the-plugin'), kind: 'StorageCluster' }),
  [`${ROOT}/a_plugin/broken.yaml`]: 'apiVersion: "v1\n',
  [`${ROOT}/cluster-scoped-resources/config.openshift.io/clusterversions/version.yaml`]: yaml(version),
  [`${ROOT}/cluster-scoped-resources/config.openshift.io/nodes/cluster.yaml`]: yaml(node('no-node')),
  [`${NODES}/a.yaml`]: `---\n${yaml(node('a'))}`,
  [`${NODES}/b.yaml`]: `---\n${yaml(node('b'))}`,
  [`${ROOT}/namespaces/openshift-dns/core/pods.yaml`]: yaml(listOf(pod('fine', 'Running'), pod('stuck', 'Pending'))),
  [`${ROOT}/namespaces/openshift-dns/pods/stuck/dns/dns/logs/current.log`]: 'level=error\n',
  [`${ROOT}/namespaces/shop/core/pods.yaml`]: yaml(listOf(pod('users-own', 'Pending'))),
  'must-gather.local.1/timestamp': '2027-01-02 12:11:56.91501602 +0200 CEST m=+1.65\n',
};

const buffers = (files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));
const zipOf = (files, level = 6) => Buffer.from(zipSync(buffers(files), { level }));

/** As a zip is written to a pipe: each entry's size comes after it. */
function streamedZipOf(files, Entry) {
  const chunks = [];
  const zip = new Zip((_, chunk) => chunks.push(chunk));
  for (const [path, content] of Object.entries(buffers(files))) {
    const entry = new Entry(path);
    zip.add(entry);
    entry.push(content, true);
  }
  zip.end();
  return Buffer.concat(chunks);
}

const PACKINGS = {
  tar: tarOf,
  'tar.gz': (files) => gzipSync(tarOf(files)),
  zip: zipOf,
  'a stored zip': (files) => zipOf(files, 0),
  'a streamed zip': (files) => streamedZipOf(files, ZipDeflate),
  'a streamed zip, stored in another': (files) =>
    streamedZipOf({ 'inner.zip': streamedZipOf(files, ZipPassThrough) }, ZipPassThrough),
  'a tar.gz in a zip': (files) => zipOf({ 'case/mg.tar.gz': gzipSync(tarOf(files)), '__MACOSX/case/._mg.tar.gz': 'x' }),
  'a zip in a tar, gzipped twice': (files) => gzipSync(gzipSync(tarOf({ 'mg.zip': zipOf(files) }))),
};

describe('a must-gather gives what the rules read, and no old log', () => {
  test.each([['a folder', undefined], ...Object.entries(PACKINGS)])('as %s', async (_, pack) => {
    const sink = await (pack ? recordedFile(pack(MUST_GATHER)) : recorded(tree(MUST_GATHER)));
    expect(sink.names).toEqual(['version', 'a', 'b', 'fine', 'stuck']);
    expect(sink.objects[1].source).toMatch(new RegExp(`/${NODES}/a.yaml:2$`));
    expect(sink.times).toEqual(['2027-01-02T10:11:56.915Z']);
    expect(sink.kinds).toEqual(new Set(['ClusterVersion', 'Node']));
    expect([sink.texts, sink.losses]).toEqual([[], []]);
  });

  test('as a tar.xz', async () => {
    expect((await recorded('test/fixtures/one-node.tar.xz')).names).toEqual(['packed-with-xz']);
  });
});

test('an inspection of one object does not count as a list of its kind', async () => {
  const sink = await recorded(tree({ [`${NODES}/a.yaml`]: yaml(node('a')) }));
  expect([sink.names, sink.kinds.size]).toEqual([['a'], 0]);
});

test('an Insights archive gives its objects their types', async () => {
  const untyped = (name) => JSON.stringify({ metadata: { name } });
  const csr = { ObjectMeta: { name: 'csr-1' }, Spec: { Username: 'system:node:a' }, Status: { Cert: null } };
  const archive = tarOf({
    'config/version.json': untyped('version'),
    'config/node/a': untyped('a'),
    'config/node/logs/a.log': 'level=error\n',
    'config/certificatesigningrequests/csr-1.json': JSON.stringify(csr),
    'config/configmaps/kube-system/cluster-config-v1/install-config': 'compute: []\n',
    'config/alerts.json': '[{"labels": {}}]',
  });
  const sink = await recordedFile(gzipSync(archive));
  expect(sink.objects.map(({ object }) => object)).toMatchObject([
    { kind: 'ClusterVersion', apiVersion: 'config.openshift.io/v1' },
    { kind: 'Node', apiVersion: 'v1' },
    { kind: 'CertificateSigningRequest', metadata: { name: 'csr-1' }, spec: { username: 'system:node:a' } },
    { kind: 'ConfigMap', data: { 'install-config': 'compute: []\n' } },
  ]);
  expect([sink.kinds.has('Node'), sink.kinds.has('CertificateSigningRequest'), sink.texts]).toEqual([true, false, []]);
});

test('an install directory gives its log and what was saved there, but no credentials or manifests', async () => {
  const sink = await recorded(
    tree({
      '.openshift_install.log': 'the log\n',
      'nodes.txt': 'a table\n',
      '.openshift_install_state.json': 'private\n',
      'auth/kubeconfig': 'private\n',
      'auth/other': 'private\n',
      'tls/journal-gatewayd.key': 'private\n',
      'install-config.yaml': 'private\n',
      'pull-secret.txt': 'private\n',
      id_ed25519: 'private\n',
      'master.ign': 'private\n',
      'manifests/node.yaml': yaml(node('wished-for')),
      'openshift/99_openshift-cluster-api_master-machines-0.yaml': yaml(node('wished-for')),
    }),
  );
  expect([sink.texts.map(({ text }) => text), sink.objects]).toEqual([['the log\n', 'a table\n'], []]);
});

test('links and special files in a folder are left alone, and a link that is named is followed', async () => {
  const root = tree({ 'nodes.yaml': yaml(node('a')) });
  symlinkSync(root, join(root, 'loop'));
  const server = createServer().listen(join(root, 'socket.txt'));
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const sink = await recorded(join(root, 'loop'));
  expect(sink.names).toEqual(['a']);
  expect(sink.losses).toEqual([`${root}/loop/loop: it is a link, which is followed only when named`]);
});

describe('damage costs only what it touches', () => {
  test.each([
    ['broken', 'apiVersion: v1\nkind: "Node\n', ':1: it is not valid YAML'],
    ['empty', '', ': it is empty'],
    ['cut', yaml(node('a')).slice(0, -3), ':1: it is cut short'],
    ['an error message', 'Error from server: timeout\n', ':1: it is no Node'],
  ])('a file that is %s', async (_, content, loss) => {
    const root = tree({ ...MUST_GATHER, [`${NODES}/a.yaml`]: content });
    const sink = await recorded(root);
    expect(sink.names).toEqual(['version', 'b', 'fine', 'stuck']);
    expect(sink.losses).toEqual([`${root}/${NODES}/a.yaml${loss}`]);
    expect(sink.kinds.has('Node')).toBe(false);
  });

  test.each(Object.entries(PACKINGS))('%s, cut anywhere', async (_, pack) => {
    const whole = pack(MUST_GATHER);
    const all = ['version', 'a', 'b', 'fine', 'stuck'];
    const property = fc.asyncProperty(fc.integer({ min: 300, max: whole.length - 1 }), async (length) => {
      const { names, losses, kinds } = await recordedFile(whole.subarray(0, length)).catch((error) => {
        expect(error.message).toMatch(/^nothing could be read: .*cut short/);
        return { names: [], losses: [error], kinds: new Set() };
      });
      // Until the cut is past the first resource, nothing shows that the plugin's file lies in a must-gather.
      const read = names.filter((name) => name !== 'of-the-plugin');
      expect(read).toEqual(losses.length > 0 ? all.slice(0, read.length) : all);
      if (kinds.has('Node')) expect(names).toContain('b');
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test('a cut tar.gz gives everything before the cut', async () => {
    const tar = tarOf(MUST_GATHER);
    const packed = gzipSync(tar, { level: 0 });
    const sink = await recordedFile(packed.subarray(0, packed.indexOf('name: b')), 'mg.tgz');
    expect(sink.names).toEqual(['version', 'a']);
    expect(sink.losses).toEqual([
      expect.stringMatching(/b.yaml: it is cut short$/),
      expect.stringMatching(/mg.tgz: it is cut/),
    ]);
  });

  test('a damaged tar header', async () => {
    const tar = tarOf({ 'a.yaml': yaml(node('a')), 'b.yaml': yaml(node('b')), 'c.yaml': yaml(node('c')) });
    const sink = await recordedFile(tar.fill('x', 1024, 1200));
    expect([sink.names, sink.losses]).toEqual([['a', 'c'], [expect.stringMatching(/entries are damaged$/)]]);
  });

  test('a changed byte in a zip', async () => {
    const zip = zipOf({ 'a.yaml': yaml(node('a')), 'b.yaml': yaml(node('b')) }, 0);
    zip.write('x', zip.indexOf('Running'));
    const sink = await recordedFile(zip);
    expect([sink.names, sink.losses]).toEqual([['b'], [expect.stringMatching(/a.yaml: its checksum is wrong$/)]]);
  });
});

describe('what cannot be read is refused, with the reason', () => {
  /** Members of gzip may be joined, so this packs 10 GiB of zeros in a moment. */
  function bomb() {
    const header = new Header({ path: 'zeros.bin', type: 'File', size: 10 * 1024 * MIB });
    header.encode();
    return Buffer.concat([gzipSync(header.block), ...Array(640).fill(gzipSync(Buffer.alloc(16 * MIB)))]);
  }
  const layers = (amount) => (amount === 0 ? Buffer.from('text') : gzipSync(layers(amount - 1)));

  test.each([
    ['a bomb', bomb, /unpacks to more than 500 times its size/],
    ['a bomb in a zip', () => zipOf({ 'inner.tgz': bomb() }), /unpacks to more than 500 times its size/],
    ['too many layers', () => layers(9), /more than 8 layers/],
    ['xz inside xz', () => readFileSync('test/fixtures/xz-in-xz.tar.xz'), /xz inside xz/],
    ['a cut xz', () => readFileSync('test/fixtures/one-node.tar.xz').subarray(0, 60), /cut short or damaged/],
    ['bzip2', () => 'BZh91AY&SY...', /packed with bzip2/],
    ['UTF-16', () => Buffer.from('\ufeffNAME STATUS', 'utf16le'), /neither UTF-8 text nor/],
  ])('%s', async (_, content, reason) => {
    await expect(recordedFile(content())).rejects.toThrow(reason);
  });

  test('a path that does not exist', async () => {
    await expect(recorded('no-such-file')).rejects.toThrow('cannot read no-such-file: there is no such file or folder');
  });
});
