import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RegistrySettings } from '../../node/join-config.ts';
import { identityIn } from '../../providers/host-config.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { readJson, writeJson } from '../../system/files.ts';
import { CloudPlatform } from '../cloud/cloud-platform.ts';
import { openCloud } from '../cloud/clouds.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import { loneMachine, masterMachine } from '../manifests.ts';
import type { Run } from '../run.ts';
import { reconcileMachines, type Survivor } from './compare.ts';
import type { RestorePlatform } from './platform.ts';

/** Restores onto a fresh first master, and the cluster then makes the others. */
export async function cloudRestore(
  dir: ClusterDirectory,
  record: ClusterRecord,
  registries: RegistrySettings | undefined,
  run: Run,
): Promise<RestorePlatform> {
  const cloud = await openCloud(dir, record, await readJson(dir.cloudSecrets), run);
  const recovery = cloud?.recovery;
  if (!cloud || !recovery) {
    const message = `Slipway cannot restore a cluster on platform ${record.plan.platform}. Nothing was changed`;
    throw new SlipwayError('WrongPlatform', message, { exit: Exit.usage });
  }
  // A cloud that does not answer is found out before any master is removed.
  await recovery.workers();

  const survivors = async (): Promise<Survivor[]> =>
    [...(await recovery.workers())].map(([name, { providerID, addresses }]) => {
      const machine = loneMachine(record, 'worker', name, cloud);
      const hostname = identityIn(addresses)?.nodeName ?? name;
      return { machine: { ...machine, spec: { ...machine.spec, providerID } }, hostname, nodeKind: 'real' };
    });

  return {
    record,
    retireMasters: () => recovery.removeMasters(),
    async withFirstMaster(stage) {
      await writeJson(dir.registries, registries);
      await rm(dir.founding, { recursive: true, force: true });
      const staged = join(dir.scratch, 'restore');
      await stage(staged);
      return new CloudPlatform(dir, record, cloud, run, staged);
    },
    // They find the new masters by the VIP.
    redirectSurvivors: async () => undefined,
    async compareMachines(client) {
      await reconcileMachines(client, await survivors(), masterMachine(record, 0).metadata.name, run.log);
    },
  };
}
