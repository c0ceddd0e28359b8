import type { RegistrySettings } from '../../node/join-config.ts';
import { InvalidInput } from '../../system/errors.ts';
import { writeJson } from '../../system/files.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import { type ClusterHosts, readClusterHosts } from '../inventory/cluster-hosts.ts';
import { preflightInstall } from '../inventory/preflight-install.ts';
import { INVALID_INVENTORY } from '../inventory/values.ts';
import type { Platform } from '../platform.ts';
import { Refused, type Run } from '../run.ts';
import { checkHosts, hostKeyProblems } from './check-hosts.ts';
import { HostsPlatform } from './hosts-platform.ts';
import { refuseOtherRegistries } from './registries.ts';

/** Reads an inventory, and refuses one that no install could honour. It contacts no host. */
export async function readInstallable(path: string): Promise<ClusterHosts> {
  const inventory = await readClusterHosts(path);
  const { serial } = inventory.upgrade.master;
  const problems = hostKeyProblems(inventory.hosts);
  if (serial && serial.value !== 1) {
    problems.push({
      file: serial.file,
      line: serial.line,
      path: '',
      message: 'masters are updated one at a time, to keep the quorum',
    });
  }
  if (problems.length > 0) throw new InvalidInput(INVALID_INVENTORY, problems);
  const report = preflightInstall({ hosts: inventory.hosts });
  if (report.verdict === 'needs-action') throw new Refused(report);
  return inventory;
}

/** Checks every host, changing none, and gives the record that names them and the platform that installs on them. */
export async function prepareHosts(
  dir: ClusterDirectory,
  planned: ClusterRecord,
  inventory: ClusterHosts,
  registries: RegistrySettings | undefined,
  run: Run,
): Promise<{ record: ClusterRecord; platformFor: (record: ClusterRecord) => Platform }> {
  const { clusterID, plan, phase, hosts: known = [] } = planned;
  if (phase === 'launched') await refuseOtherRegistries(dir, registries);
  run.log.info(`Checking ${inventory.hosts.length} host(s)`);
  const checked = await run.log.stage('Host Checks', () =>
    checkHosts(inventory.hosts, { clusterID, networking: plan.networking, apiVIP: plan.apiVIP, known, ...run }),
  );

  // One that has left the inventory stays on record, so that `destroy` still cleans it.
  const left = known.filter(({ nodeName }) => !checked.some((host) => host.nodeName === nodeName));
  for (const { nodeName } of left)
    run.log.warn(`${nodeName} is not in the inventory, and stays in the cluster until its Machine is deleted`);
  const hosts = [...checked.map(({ installed: _installed, ...host }) => host), ...left];
  const record = await dir.save({ ...planned, hosts });
  await writeJson(dir.registries, registries);
  return { record, platformFor: (launched) => new HostsPlatform(dir, launched, checked, inventory.upgrade, run) };
}
