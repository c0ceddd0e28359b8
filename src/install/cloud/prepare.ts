import { writeJson } from '../../system/files.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import { refuseOtherRegistries } from '../hosts/registries.ts';
import type { PlannedInstall } from '../plan.ts';
import type { Platform } from '../platform.ts';
import type { Run } from '../run.ts';
import type { Cloud } from './cloud.ts';
import { CloudPlatform } from './cloud-platform.ts';

/** Checks the cloud, changing nothing there, and gives the platform that installs on it. */
export async function prepareCloud(
  dir: ClusterDirectory,
  { phase }: ClusterRecord,
  cloud: Cloud,
  { registries, cloudSecrets = null }: PlannedInstall,
  run: Run,
): Promise<(record: ClusterRecord) => Platform> {
  if (phase === 'launched') await refuseOtherRegistries(dir, registries);
  await run.log.stage('Platform Checks', () => cloud.check());
  await writeJson(dir.registries, registries);
  await writeJson(dir.cloudSecrets, cloudSecrets);
  return (record) => new CloudPlatform(dir, record, cloud, run);
}
