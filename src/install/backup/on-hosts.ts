import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import pMap from 'p-map';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { Machines } from '../../api/resources.ts';
import { roleOf } from '../../api/roles.ts';
import { HostPath } from '../../node/agent/layout.ts';
import type { RegistrySettings } from '../../node/join-config.ts';
import { removeFromHost } from '../../providers/ssh/scripts.ts';
import { runScript } from '../../providers/ssh/shell.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { unlessMissing, writeJson } from '../../system/files.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import { forgetMachine } from '../forget-machine.ts';
import { checkHosts, PARALLEL } from '../hosts/check-hosts.ts';
import { HostsPlatform } from '../hosts/hosts-platform.ts';
import { readInstallable } from '../hosts/prepare.ts';
import { apiUrl, masterAddresses } from '../manifests.ts';
import type { Run } from '../run.ts';
import { restartClocks } from './compare.ts';
import type { RestorePlatform } from './platform.ts';

const isMaster = ({ role }: { role: string }): boolean => role === 'master';
const REDIRECT = `cat > ${HostPath.masters}.new && mv ${HostPath.masters}.new ${HostPath.masters}`;

/** Restores onto the masters that the inventory names, which may be the old hosts or others. */
export async function hostsRestore(
  dir: ClusterDirectory,
  old: ClusterRecord,
  inventoryPath: string,
  registries: RegistrySettings | undefined,
  run: Run,
): Promise<RestorePlatform> {
  const { log, signal } = run;
  const { clusterID, plan, hosts: before = [] } = old;
  const inventory = await readInstallable(inventoryPath);
  const count = inventory.hosts.filter(isMaster).length;
  if (count !== plan.masters.replicas) {
    const message = `the cluster has ${plan.masters.replicas} master(s), and ${inventoryPath} names ${count}`;
    throw new SlipwayError('ClusterChanged', message, { exit: Exit.badConfig });
  }
  const workers = before.filter((host) => !isMaster(host));
  const checked = await checkHosts(inventory.hosts, {
    clusterID,
    networking: plan.networking,
    apiVIP: plan.apiVIP,
    known: workers,
    ...run,
  });
  const isListed = ({ nodeName }: { nodeName: string }): boolean => checked.some((host) => host.nodeName === nodeName);
  const hosts = [
    ...checked.map(({ installed: _installed, ...host }) => host),
    ...workers.filter((host) => !isListed(host)),
  ];
  const record = { ...old, hosts };

  return {
    record,
    async retireMasters() {
      const dropped = before.filter(
        (host) => isMaster(host) && !checked.some(({ address }) => address === host.address),
      );
      await pMap(dropped, ({ nodeName, ssh }) =>
        removeFromHost(ssh, clusterID, signal).catch((error: unknown) =>
          log.warn(`The old master ${nodeName} was not wiped, and must not boot again as it is: ${messageOf(error)}`),
        ),
      );
      await pMap(checked.filter(isMaster), ({ ssh }) => removeFromHost(ssh, clusterID, signal));
    },
    async withFirstMaster(stage) {
      await writeJson(dir.registries, registries);
      if (apiUrl(record) !== apiUrl(old))
        await unlessMissing(rename(dir.kubeconfig, `${dir.kubeconfig}.before-restore`));
      const staged = join(dir.scratch, 'restore');
      await stage(staged);
      const fresh = checked.map((host) => (isMaster(host) ? { ...host, installed: false } : host));
      return new HostsPlatform(dir, record, fresh, inventory.upgrade, run, staged);
    },
    async redirectSurvivors() {
      const survivors = checked.filter((host) => host.installed && !isMaster(host));
      const addresses = JSON.stringify(masterAddresses(record));
      await pMap(survivors, ({ ssh }) => runScript(ssh, REDIRECT, { input: addresses, signal }), PARALLEL);
    },
    // The installer's admission then gives each host of the inventory its Machine.
    async compareMachines(client) {
      const { items } = await client.list(Machines, { namespace: MACHINE_NAMESPACE });
      for (const master of items.filter((machine) => roleOf(machine) === 'master')) await forgetMachine(client, master);
      await restartClocks(client, items);
    },
  };
}
