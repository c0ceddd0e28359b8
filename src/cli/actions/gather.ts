import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { INSTALLER_LOG } from '../../evidence/gather/directory-logs.ts';
import { type Gathered, gather } from '../../evidence/gather/gather.ts';
import { timestamp } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { printJson } from '../output.ts';
import { connectTo, type TargetOptions } from '../target.ts';

export interface GatherCommandOptions extends TargetOptions {
  readonly dest: string;
  readonly output: 'text' | 'json';
}

export async function gatherCommand(options: GatherCommandOptions): Promise<void> {
  const { dir, dest, output } = options;
  const cluster = await connectTo(options).catch((error: unknown) => {
    // An install that failed early has a log, but no kubeconfig yet.
    if (dir !== undefined && existsSync(join(dir, INSTALLER_LOG))) return messageOf(error);
    throw error;
  });
  const gathered = await gather({ cluster, dir, destination: destinationOf(dest) });
  if (output === 'json') printJson(gathered);
  else process.stdout.write(describe(gathered));
}

function destinationOf(dest: string): string {
  const isFolder = dest.endsWith('/') || statSync(dest, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? join(dest, `must-gather-${timestamp(Date.now()).replace(/[-:]/g, '')}.tar.gz`) : dest;
}

function describe({ archive, files, unreachable, unchecked }: Gathered): string {
  const missing = [
    ...(unreachable ? [`everything from ${unreachable.server}: ${unreachable.reason}`] : []),
    ...unchecked,
  ];
  const lines = [`Wrote ${files} files to ${archive}`, ...missing.map((what) => `Not gathered: ${what}`)];
  return lines.map((line) => `${line.replace(/\p{Cc}/gu, ' ')}\n`).join('');
}
