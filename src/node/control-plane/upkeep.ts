import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { untilAged } from '../../pki/expiry.ts';
import { MINUTE } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import { pause } from '../../system/waiting.ts';
import type { ControlPlaneConfig } from '../control-plane-config.ts';
import { runBackups } from './backup/schedule.ts';
import { issueCredentials, type MasterSeat, pkiDir } from './credentials.ts';

/** etcd and Kubernetes' programs notice new files by themselves, so nothing is restarted. */
export async function renewCredentials(
  config: ControlPlaneConfig,
  seat: MasterSeat | undefined,
  { log, signal }: { log: Log; signal: AbortSignal },
): Promise<void> {
  const issued = (): Promise<string> => readFile(join(pkiDir(config.dataDir), 'apiserver.pem'), 'utf8');
  for (let current = await issued(); await untilAged(current, 1 / 2, signal); ) {
    try {
      await issueCredentials(config, seat);
      current = await issued();
      log.info("renewed the control plane's certificates");
    } catch (error) {
      log.error(`cannot renew the control plane's certificates: ${messageOf(error)}`);
      await pause(MINUTE, signal);
    }
  }
}

/** What any control plane needs as time passes, once its credentials have been issued. */
export async function keepUp(
  config: ControlPlaneConfig,
  seat: MasterSeat | undefined,
  context: { log: Log; signal: AbortSignal },
): Promise<void> {
  await Promise.all([renewCredentials(config, seat, context), runBackups(config, seat?.name, context)]);
}
