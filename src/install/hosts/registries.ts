import { sameJson } from '../../kube/write-status.ts';
import type { RegistrySettings } from '../../node/join-config.ts';
import { InvalidInput } from '../../system/errors.ts';
import { readJson } from '../../system/files.ts';
import { CONFIG_FILE } from '../config/default-config.ts';
import type { ClusterDirectory } from '../directory.ts';

export async function refuseOtherRegistries(
  dir: ClusterDirectory,
  registries: RegistrySettings | undefined,
): Promise<void> {
  if (sameJson((await readJson(dir.registries)) ?? registries, registries)) return;
  const path = 'proxy, additionalTrustBundle, pullSecret and mirrors';
  throw new InvalidInput('ClusterChanged', [
    { file: CONFIG_FILE, path, message: 'cannot change once hosts have been given them' },
  ]);
}
