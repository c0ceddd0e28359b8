import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { HostPath } from '../../node/agent/layout.ts';
import { masterAddresses, providerIdOf } from '../../providers/local/addressing.ts';
import type { LocalInstance } from '../../providers/local/driver.ts';
import { checkRealNodes } from '../../providers/local/real/check.ts';
import { powerOff } from '../../providers/local/real/host.ts';
import { SECOND } from '../../system/duration.ts';
import { writeJson } from '../../system/files.ts';
import type { Log } from '../../system/log.ts';
import { findDaemons, stopDaemon } from '../../system/processes.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import { PLATFORM_DAEMON } from '../launch.ts';
import { localPlatform } from '../local-platform.ts';
import { loneMachine, masterMachine } from '../manifests.ts';
import { stopAll } from '../teardown.ts';
import { reconcileMachines, type Survivor } from './compare.ts';
import type { RestorePlatform } from './platform.ts';

export async function localRestore(dir: ClusterDirectory, record: ClusterRecord, log: Log): Promise<RestorePlatform> {
  if (record.plan.nodes === 'real') await checkRealNodes();
  const { instances, status, power } = dir.platform;
  const owner = dir.owner(record);
  const founder = record.plan.nodes === 'real' ? masterMachine(record, 0).metadata.name : undefined;
  const others = async (): Promise<LocalInstance[]> =>
    (await instances.all()).filter(({ controlPlane }) => !controlPlane);

  const survivorOf = (instance: LocalInstance): Survivor => {
    const role = instance.name.startsWith(`${record.infraID}-master-`) ? 'master' : 'worker';
    const machine = loneMachine(record, role, instance.name);
    const spec = { ...machine.spec, providerID: providerIdOf(instance) };
    return { machine: { ...machine, spec }, hostname: instance.hostname, nodeKind: record.plan.nodes };
  };

  async function removeRealMasters(): Promise<void> {
    const daemon = findDaemons(owner).get(PLATFORM_DAEMON);
    if (daemon) await stopDaemon(daemon, 5 * SECOND);
    const known = [...(await instances.all()), ...(await status.all()).map(({ instance }) => instance)];
    const names = new Set(known.filter(({ controlPlane }) => controlPlane).map(({ name }) => name));
    for (const name of names) await powerOff(owner, name);
    for (const name of names) {
      await rm(join(dir.disks, name), { recursive: true, force: true });
      await Promise.all([instances, status, power].map((records) => records.delete(name)));
    }
  }

  return {
    record,
    // The control plane under simulated nodes belongs to no machine, so its masters survive as workers do.
    retireMasters: () => (founder ? removeRealMasters() : stopAll(owner, undefined)),
    async withFirstMaster(stage) {
      await stage(founder ? join(dir.disks, founder, HostPath.data) : dir.controlPlane);
      return localPlatform(dir, record, founder !== undefined);
    },
    async redirectSurvivors() {
      const masters = masterAddresses(await instances.all());
      for (const { name } of founder ? await others() : [])
        await writeJson(join(dir.disks, name, HostPath.masters), masters);
    },
    async compareMachines(client) {
      const { strays } = await reconcileMachines(client, (await others()).map(survivorOf), founder, log);
      // A kubelet registers only when it starts.
      for (const { machine } of strays) await power.set(machine.metadata.name, { id: randomUUID(), action: 'reboot' });
    },
  };
}
