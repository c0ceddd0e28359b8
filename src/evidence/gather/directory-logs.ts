import { createReadStream } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../system/errors.ts';
import { listFolder, unlessMissing } from '../../system/files.ts';
import { MIB } from '../files/limits.ts';
import type { GatheredFile } from './archive.ts';
import { scrubText } from './scrub.ts';

export const INSTALLER_LOG = '.openshift_install.log';
const PROCESS_LOGS = 'state/logs';
const TAIL_BYTES = 32 * MIB;

/** The installer's log, and those of a local cluster's processes. They are there when the API server is not. */
export async function* directoryLogs(dir: string, fail: (what: string) => void): AsyncGenerator<GatheredFile> {
  const failed = (path: string, error: unknown): undefined => {
    fail(`${join(dir, path)}: ${messageOf(error)}`);
  };
  const names =
    (await listFolder(join(dir, PROCESS_LOGS)).catch((error: unknown) => failed(PROCESS_LOGS, error))) ?? [];
  for (const path of [INSTALLER_LOG, ...names.map((name) => `${PROCESS_LOGS}/${name}`)]) {
    const log = await tail(join(dir, path)).catch((error: unknown) => failed(path, error));
    if (log !== undefined) yield { path: `host_service_logs/installer/${path}`, content: scrubText(log) };
  }
}

/** A log that is cut begins at a whole line, since half a secret is not known for one. */
async function tail(file: string): Promise<string | undefined> {
  const stats = await unlessMissing(lstat(file));
  if (!stats?.isFile()) return undefined;
  const start = Math.max(0, stats.size - TAIL_BYTES);
  const log = await text(createReadStream(file, { start }));
  return start === 0 ? log : log.slice(log.indexOf('\n') + 1);
}
