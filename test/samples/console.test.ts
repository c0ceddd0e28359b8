import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { request } from 'undici';
import { expect, test } from 'vitest';
import { firstScene, startConsole } from '../support/console.ts';

const UPGRADES = resolve('../shared/samples/upgrades');

test.each(readdirSync(UPGRADES))('gives each node of %s the stage that `oc adm upgrade status` does', async (name) => {
  const file = (ending) => join(UPGRADES, name, name + ending);
  const { url } = await startConsole(['co', 'cv', 'mcp', 'node'].map((kind) => file(`-${kind}.yaml`)));
  const { upgrade } = await firstScene((await request(`${url}/api/scene`)).body);
  const ours = Object.fromEntries(upgrade.pools.flatMap(({ nodes }) => nodes.map((node) => [node.name, node.stage])));
  const rows = readFileSync(file('.detailed-output'), 'utf8').matchAll(
    /^(\S{20,}) +(\w+) +(Pending|Draining|Updating|Rebooting|Updated|Paused) /gm,
  );
  const theirs = [...rows].map(([, node, assessment, phase]) => [node, assessment === 'Degraded' ? assessment : phase]);
  expect(ours).toMatchObject(Object.fromEntries(theirs));
  expect(Object.keys(ours).length).toBeGreaterThanOrEqual(3);
});
