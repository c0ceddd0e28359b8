// Takes from this host all that being a node has left running on it.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { NODE_FOLDERS } from '../../node/agent/layout.ts';
import { ROUTE_PROTOCOL } from '../../node/agent/pod-network.ts';
import { runProgram } from '../../node/agent/programs.ts';
import { removeCgroups } from '../local/real/cgroups.ts';
import { InstalledPath, UNIT } from './unit.ts';

const TABLES = ['inet slipway', 'ip kube-proxy', 'ip6 kube-proxy'];

/** Deepest first. The kernel writes a space in a path as `\040`. */
async function nodeMounts(): Promise<string[]> {
  const points = (await readFile('/proc/self/mounts', 'utf8')).split('\n').map((line) => line.split(' ')[1] ?? '');
  const paths = points.map((point) =>
    point.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 8))),
  );
  return paths
    .filter((path) => NODE_FOLDERS.some((folder) => path.startsWith(`${folder}/`)))
    .sort()
    .reverse();
}

/** The agent's unit must have been stopped. What is left afterwards is files, with nothing mounted among them. */
export async function resetHost(): Promise<void> {
  // On a machine that is no node of ours, `kubepods` would be somebody else's pods.
  if (!existsSync(InstalledPath.membership)) throw new Error('this host belongs to no cluster of Slipway');
  await removeCgroups((name) => name === UNIT || name === 'kubepods');
  for (const path of await nodeMounts()) await runProgram('umount', ['--lazy', path]);
  await runProgram('ip', ['route', 'flush', 'proto', ROUTE_PROTOCOL]);
  await runProgram('nft', [TABLES.map((table) => `add table ${table}; delete table ${table}`).join('; ')]);
}
