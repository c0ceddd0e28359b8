import { chmodSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { withArchive } from '../../../src/providers/ssh/archive.ts';
import { scratch } from '../../support/cli.ts';

const LIST = ['-t', '-v', '-f', '-', '--numeric-owner'];
const { signal } = new AbortController();

const WAYS = {
  read: (archive) => execa('tar', LIST, { input: archive.read() }),
  async feed(archive) {
    const listing = execa('tar', LIST);
    await archive.feed(listing.stdin, signal);
    listing.stdin.end();
    return listing;
  },
};

test.each(Object.keys(WAYS))("by %s, an archive holds whole files of root's, and no folder or link", async (way) => {
  const [stage, source] = [scratch(), join(scratch(), 'program')];
  writeFileSync(source, 'x'.repeat(3e6));
  chmodSync(source, 0o777);
  const files = new Map(['/opt/a b', '/--twin'].map((path) => [path, source]));
  const { stdout } = await withArchive(stage, files, { '/etc/secret': 'text' }, WAYS[way]);
  expect(stdout.split('\n')).toEqual([
    expect.stringMatching(/^-rw------- 0\/0 +4 .* etc\/secret$/),
    expect.stringMatching(/^-rwxr-xr-x 0\/0 +3000000 .* opt\/a b$/),
    expect.stringMatching(/^-rwxr-xr-x 0\/0 +3000000 .* --twin$/),
  ]);
  expect(readdirSync(stage)).toEqual([]);
});

test('a missing file is named before anything is sent', async () => {
  const use = vi.fn();
  await expect(withArchive(scratch(), new Map([['/opt/a', '/no/such/file']]), {}, use)).rejects.toThrow(
    '/no/such/file',
  );
  expect(use).not.toHaveBeenCalled();
});
