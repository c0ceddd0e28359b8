import { existsSync } from 'node:fs';
import { sameJson } from '../../kube/write-status.ts';
import { runProgram } from '../agent/programs.ts';
import type { Unit } from './ignition.ts';

export function unitRefusal(units: readonly Unit[]): string | undefined {
  if (units.length === 0 || existsSync('/run/systemd/system')) return undefined;
  return `this host does not run systemd, so it cannot have the unit ${units.map(({ name }) => name).join(', ')}`;
}

/** Takes systemd from one set of units to another, around the writing of their files. */
export async function changeUnits(
  before: readonly Unit[],
  after: readonly Unit[],
  writeFiles: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const systemctl = (...args: string[]): Promise<string> => runProgram('systemctl', args, signal);
  const dropped = before.filter(({ name }) => !after.some((unit) => unit.name === name));
  // A unit that only had a drop-in is the host's own, and stays as it is. One that never started is no obstacle.
  for (const { name, contents } of dropped) {
    if (contents !== undefined) await systemctl('disable', '--now', name).catch(() => undefined);
  }
  await writeFiles();
  const changed = after.filter((unit) => !before.some((other) => sameJson(unit, other)));
  if (dropped.length + changed.length === 0) return;
  await systemctl('daemon-reload');
  for (const { name, enabled } of changed) {
    if (enabled === true) await systemctl('enable', name);
    await (enabled === false
      ? systemctl('disable', '--now', name)
      : systemctl(enabled ? 'restart' : 'try-restart', name));
  }
}
