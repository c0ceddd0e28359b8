import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { writePrivate } from '../../../src/system/files.ts';
import { scratch } from '../../support/cli.ts';

test('a write that runs out of room part way fails, and leaves the old file as it was', async () => {
  const [dir, outfile] = [scratch(), join(scratch(), 'write.mjs')];
  writeFileSync(join(dir, 'record'), 'old');
  const contents = `import { writePrivate } from './src/system/files.ts';
    await writePrivate(process.argv[2], 'x'.repeat(100_000));`;
  await build({ stdin: { contents, resolveDir: '.' }, outfile, bundle: true, format: 'esm', platform: 'node' });
  const limited = ['-c', 'ulimit -f 16; exec "$@"', 'sh', process.execPath, outfile, join(dir, 'record')];
  expect((await execa('sh', limited, { reject: false })).stderr).toContain('EFBIG');
  expect([readdirSync(dir), readFileSync(join(dir, 'record'), 'utf8')]).toEqual([['record'], 'old']);
});

test('of many writes at once the last one stays, and only its owner can read it', async () => {
  const file = join(scratch(), 'new', 'record');
  await Promise.all([5e6, 1e5, 10, 1].map((size) => writePrivate(file, 'x'.repeat(size))));
  expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual(['x', 0o600]);
});

test('a link is replaced, and what it led to is left alone', async () => {
  const dir = scratch();
  writeFileSync(join(dir, 'other'), 'theirs');
  symlinkSync('other', join(dir, 'record'));
  await writePrivate(join(dir, 'record'), 'ours');
  expect(['record', 'other'].map((name) => readFileSync(join(dir, name), 'utf8'))).toEqual(['ours', 'theirs']);
});
