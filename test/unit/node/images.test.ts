import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { create, extract, list } from 'tar';
import { describe, expect, test } from 'vitest';
import { imageNamesIn } from '../../../src/node/images/archive.ts';
import { cachedImage } from '../../../src/node/images/built-in.ts';
import { librariesIn } from '../../../src/node/images/libraries.ts';
import { importImages } from '../../../src/providers/local/real/image-store.ts';
import { scratch } from '../../support/cli.ts';

function specOf(content) {
  const source = join(scratch(), 'program');
  writeFileSync(source, content, { mode: 0o600 });
  return {
    name: 'docker.io/test/app:1',
    files: { '/home/a user/app': source },
    links: { '/bin/app': '/home/a user/app' },
    config: {},
  };
}

function tarOf(files) {
  const dir = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), JSON.stringify(content));
  create(
    { cwd: dir, file: join(dir, 'archive'), sync: true },
    Object.keys(files).map((name) => `./${name}`),
  );
  return join(dir, 'archive');
}

const named = (annotations) => ({ 'index.json': { manifests: [{ annotations }] } });

test("finds the libraries and the loader in ldd's output", () => {
  const listing = `\tlinux-vdso.so.1 (0x00007f37d48ac000)
\tlibnode.so.115 => /home/a user/env/bin/../lib/libnode.so.115 (0x00007f37d4600000)
\t/lib64/ld-linux-x86-64.so.2 (0x00007f37d48ae000)\n`;
  expect(librariesIn(listing)).toEqual(['/home/a user/env/lib/libnode.so.115', '/lib64/ld-linux-x86-64.so.2']);
});

describe('a built image', () => {
  test('has true digests, and files that any user can run', async () => {
    const unpacked = scratch();
    extract({ file: await cachedImage(specOf('one'), scratch()), cwd: unpacked, sync: true });
    const blob = ({ digest }) => join(unpacked, 'blobs', ...digest.split(':'));
    const [descriptor] = JSON.parse(readFileSync(join(unpacked, 'index.json'))).manifests;
    const { config, layers } = JSON.parse(readFileSync(blob(descriptor)));
    for (const part of [descriptor, config, ...layers]) {
      const bytes = readFileSync(blob(part));
      expect(part).toMatchObject({
        size: bytes.length,
        digest: `sha256:${createHash('sha256').update(bytes).digest('hex')}`,
      });
    }
    const modes = {};
    list({ file: blob(layers[0]), sync: true, onReadEntry: ({ path, mode }) => (modes[path] = mode) });
    expect(modes).toMatchObject({ 'home/': 0o755, 'home/a user/app': 0o755, 'bin/app': 0o755 });
  });

  test('is built again only when a file in it changes', async () => {
    const [spec, cache] = [specOf('one'), scratch()];
    const first = await cachedImage(spec, cache);
    const { ino } = statSync(first);
    expect(statSync(await cachedImage(spec, cache)).ino).toBe(ino);
    writeFileSync(Object.values(spec.files)[0], 'another');
    expect(await cachedImage(spec, cache)).not.toBe(first);
    expect(readdirSync(cache)).toHaveLength(2);
  });
});

describe("a user's archive", () => {
  test.each([
    [{ 'manifest.json': [{ RepoTags: ['app:1', 'app:latest'] }, { RepoTags: null }] }, ['app:1', 'app:latest']],
    [
      named({ 'io.containerd.image.name': 'docker.io/library/app:1', 'org.opencontainers.image.ref.name': '1' }),
      ['docker.io/library/app:1'],
    ],
    [named({ 'org.opencontainers.image.ref.name': 'localhost/app:1' }), ['localhost/app:1']],
    [named({ 'org.opencontainers.image.ref.name': 'registry:5000/team/app:v1.2' }), ['registry:5000/team/app:v1.2']],
  ])('gives its names: %j', async (files, names) => {
    expect(await imageNamesIn(tarOf(files))).toEqual(names);
  });

  test.each([
    [{ 'manifest.json': [{ RepoTags: null }] }, 'has a full name'],
    [named({ 'org.opencontainers.image.ref.name': 'latest' }), 'has a full name'],
    [named({ 'org.opencontainers.image.ref.name': 'team/app:1' }), 'has a full name'],
    [{ 'manifest.json': [{ RepoTags: ['app\u001b[2J:1'] }] }, 'not a list of images'],
    [{ 'index.json': 'text' }, 'not a list of images'],
    [{ etc: 'a file system, as `docker export` writes' }, 'neither index.json nor manifest.json'],
  ])('is refused: %j', async (files, reason) => {
    await expect(imageNamesIn(tarOf(files))).rejects.toThrow(reason);
  });

  test('leaves nothing behind if it is missing, empty, cut short or not an archive', async () => {
    const [dir, platformDir] = [scratch(), scratch()];
    const whole = readFileSync(await cachedImage(specOf('x'.repeat(100_000)), scratch()));
    const contents = { empty: '', cut: whole.subarray(0, 50_000), text: 'FROM scratch\n'.repeat(100) };
    for (const [name, content] of Object.entries(contents)) writeFileSync(join(dir, name), content);
    mkdirSync(join(dir, 'folder'));
    for (const name of [...Object.keys(contents), 'folder', 'missing']) {
      const importing = importImages(join(dir, name), { owner: 'nobody', platformDir, disks: dir }, 1000);
      await expect(importing, name).rejects.toMatchObject({ code: 'BadImageArchive' });
    }
    expect(readdirSync(join(platformDir, 'images'))).toEqual([]);
  });
});
