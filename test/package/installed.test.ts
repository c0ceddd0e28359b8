import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { scratch } from '../support/cli.ts';

const NOBODY = 65_534;

/** A user who is not root, with an empty home. */
function newUser(root) {
  const home = join(root, 'home');
  mkdirSync(home);
  for (const path of [root, home]) chmodSync(path, 0o777);
  const ids = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const env = { HOME: home, XDG_CACHE_HOME: undefined, SLIPWAY_CACHE_DIR: undefined, SLIPWAY_BIN_DIR: undefined };
  return execa({ ...ids, cwd: home, env });
}

async function packed(root) {
  await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', root]);
  return join(
    root,
    readdirSync(root).find((name) => name.endsWith('.tgz')),
  );
}

test.each([
  ['a packed tarball', packed],
  ['a git URL', async () => `git+file://${process.cwd()}`],
])('installed from %s, it makes a cluster for a user who is not root', async (_name, sourceIn) => {
  const root = scratch();
  await execa('npm', ['install', '--prefix', root, await sourceIn(root)], { cwd: root });
  const asUser = newUser(root);
  const slipway = (...args) => asUser(join(root, 'node_modules/.bin/slipway'), [...args, '--dir', 'c', '-o', 'json']);
  onTestFinished(() => slipway('destroy', 'cluster'));
  expect(JSON.parse((await slipway('create', 'cluster')).stdout).summary).toContain(
    '3 masters and 3 workers are Ready',
  );
});
