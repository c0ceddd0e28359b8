import type { PlannedInstall, Pool, Role } from '../plan.ts';
import { planBareMetal } from './baremetal.ts';
import { checkCredentials, readPullSecret, sshKeysIn } from './credentials.ts';
import { Findings } from './findings.ts';
import { planLocal } from './local.ts';
import { planNames } from './names.ts';
import { planNetworking } from './network-rules.ts';
import { readNetworks } from './networks.ts';
import { type HostCounts, planNone, planRegistries, withHostCounts } from './on-hosts.ts';
import { planOpenStack } from './openstack.ts';
import { choosePlatform, type PlatformContext, type PlatformPlan } from './platform.ts';
import { readPools } from './pools.ts';
import { readConfig } from './read-config.ts';
import { redactedConfig } from './redacted.ts';
import type { InstallConfig, PlatformName } from './schema.ts';
import { checkSettings } from './settings.ts';
import { planUnchecked } from './unchecked-platform.ts';
import { forbidden, required } from './wording.ts';
import { readYamlDocument } from './yaml-document.ts';

function planPlatform(
  { platform = {} }: InstallConfig,
  name: PlatformName | undefined,
  context: PlatformContext,
): PlatformPlan {
  if (name === undefined) return {};
  if (name === 'none') return planNone(platform.none ?? {}, context);
  if (name === 'local') return planLocal(platform.local ?? {}, context);
  if (name === 'baremetal') return planBareMetal(platform.baremetal ?? {}, context);
  if (name === 'openstack') return planOpenStack(platform.openstack ?? {}, context);
  return planUnchecked(name, platform[name] ?? {}, context);
}

/** Where the config is wrong, the plan holds stand-ins, and `findings` an error that keeps it from being used. */
function planCluster(
  config: InstallConfig,
  platform: PlatformName | undefined,
  hosts: HostCounts | undefined,
  findings: Findings,
): Pick<PlannedInstall, 'plan' | 'cloudSecrets'> {
  const written = readPools(config, platform, findings);
  const pools = hosts ? withHostCounts(written, hosts, findings) : written;
  const networks = readNetworks(config.networking ?? {}, findings);
  const specifics = planPlatform(config, platform, { pools, machineNetworks: networks.machine, findings });
  const { nodes = 'simulated', faults = [], apiHost, apiVIP, cloud, cloudSecrets, simulatedHosts } = specifics;
  const onHosts = nodes === 'real' && platform === 'none';
  checkSettings(config, pools, cloud === undefined ? (onHosts ? 'hosts' : nodes) : 'cloud', findings);
  if (cloud !== undefined && networks.machine.some(({ family }) => family === 'IPv6'))
    findings.refuse(['networking', 'machineNetwork'], forbidden('real nodes have no IPv6 yet'));

  const planPool = (role: Role): Pool => ({
    replicas: pools[role].replicas ?? 0,
    additionalNetworks: 0,
    hosts: [],
    ...specifics[role],
  });
  const [masters, workers] = [planPool('master'), planPool('worker')];
  // `wrong-address` needs a second network, and gives one to a machine that has none.
  const implied = faults.some(({ kind }) => kind === 'wrong-address') ? 1 : 0;
  const additionalNetworks = Math.max(masters.additionalNetworks, workers.additionalNetworks, implied);
  const networking = planNetworking(
    networks,
    { machines: masters.replicas + workers.replicas, additionalNetworks },
    findings,
  );
  const plan = {
    ...planNames(config, platform, findings),
    platform: platform ?? '',
    nodes,
    masters,
    workers,
    // The user's hosts are wherever they are, unless the config says in which network to look.
    networking:
      hosts && !findings.rehearse && networks.machine[0]?.isDefault
        ? { ...networking, machineNetworks: [] }
        : networking,
    faults,
    ...(apiHost === undefined ? {} : { apiHost }),
    ...(apiVIP === undefined ? {} : { apiVIP }),
    ...(simulatedHosts && { simulatedHosts }),
    ...(cloud === undefined ? {} : { cloud, sshKeys: sshKeysIn(config.sshKey ?? '') }),
  };
  return { plan, cloudSecrets };
}

/** Turns the text of an install-config into a plan, or throws InvalidInput with everything that is wrong in it. */
export function planInstall(
  text: string,
  { file, rehearse, hosts }: { file: string; rehearse: boolean; hosts?: HostCounts },
): PlannedInstall {
  const { root, lines } = readYamlDocument(text, file);
  const findings = new Findings(file, lines.lineOf, rehearse);
  for (const path of lines.duplicates) findings.error(path, 'Duplicate field: it is also set on an earlier line');
  const config = readConfig(root, findings);
  if (config.apiVersion === undefined)
    findings.error(['apiVersion'], required('install-config version required; it is "v1"'));

  const platform = choosePlatform(config, hosts !== undefined, findings);
  const { plan, cloudSecrets } = planCluster(config, platform, hosts, findings);
  const pullSecret = readPullSecret(config, platform, findings);
  checkCredentials(config, findings);
  const registries =
    platform === 'none' || plan.cloud !== undefined ? planRegistries(config, pullSecret, findings) : undefined;
  const remarks = findings.conclude();
  return {
    plan,
    remarks,
    redacted: redactedConfig(plan),
    cloudSecrets,
    ...(registries && !rehearse ? { registries } : {}),
  };
}
