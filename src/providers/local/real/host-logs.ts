import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { HostPath } from '../../../node/agent/layout.ts';
import { readFailures, type ServiceFailure } from '../../../node/supervisor.ts';
import { readText, unlessMissing } from '../../../system/files.ts';

/** How the command begins its last line when it fails. */
export const ERROR_PREFIX = /^error: /;

/** All that a host has said since it was last powered on. Its processes' logs lie beside it. */
export function agentLog(disk: string): string {
  return join(disk, HostPath.logs, 'agent.log');
}

export async function startNewAgentLog(disk: string): Promise<void> {
  await unlessMissing(rename(agentLog(disk), `${agentLog(disk)}.1`));
}

/** The processes that a host could not keep running since it was last powered on, its agent among them. */
export async function hostFailures(disk: string): Promise<ServiceFailure[]> {
  const lines = ((await readText(agentLog(disk))) ?? '').trim().split('\n');
  const hasWorked = lines.findLastIndex((line) => line.startsWith('{'));
  const endings = lines.slice(hasWorked + 1).filter((line) => ERROR_PREFIX.test(line));
  const last = endings.at(-1)?.replace(ERROR_PREFIX, '');
  if (last) return [{ name: 'agent', count: endings.length, message: `exited: ${last}`, logFile: agentLog(disk) }];
  // Until this boot's agent has logged something, the list is the last boot's.
  const failures = hasWorked < 0 ? [] : await readFailures(join(disk, HostPath.logs));
  return failures.map((failure) => ({ ...failure, logFile: join(disk, failure.logFile) }));
}
