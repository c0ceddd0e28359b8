// What makes one host a member: its Machine and token in the cluster, and its agent's config.
import pRetry from 'p-retry';
import type { Machine } from '../../api/machine.ts';
import { manifestOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { Machines, Secrets } from '../../api/resources.ts';
import { isStatus } from '../../kube/api-error.ts';
import type { Client } from '../../kube/client.ts';
import type { AgentConfig } from '../../node/agent/config.ts';
import { pkiDir } from '../../node/control-plane/credentials.ts';
import type { RegistrySettings } from '../../node/join-config.ts';
import { tokenSecret } from '../../operators/machine-api/join-tokens.ts';
import { readAuthority } from '../../pki/cluster-keys.ts';
import { type HostsCluster, hostConfig } from '../../providers/host-config.ts';
import { type HostProviderSpec, hostProviderId } from '../../providers/ssh/provider.ts';
import { completedRelease } from '../../release/completed.ts';
import { readJson } from '../../system/files.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import { apiNames, machineLabels, masterAddresses } from '../manifests.ts';
import type { Host } from './host.ts';

export type Joiner = Pick<Host, 'nodeName' | 'role' | 'address' | 'labels' | 'shared'>;

export function machineName({ nodeName }: Joiner): { namespace: string; name: string } {
  return { namespace: MACHINE_NAMESPACE, name: nodeName };
}

export async function applyMachine(client: Client, record: ClusterRecord, host: Joiner): Promise<Machine> {
  const value: HostProviderSpec = { kind: 'HostProviderSpec', hostname: host.nodeName, addresses: [host.address] };
  // Applying an empty map over one that had keys leaves a null, which the server refuses.
  const metadata = Object.keys(host.labels ?? {}).length > 0 ? { labels: host.labels } : undefined;
  const spec = { providerSpec: { value }, metadata };
  const machine = manifestOf(Machines, { ...machineName(host), labels: machineLabels(record, host.role) }, { spec });
  // In a new cluster, the operators may not have made the kind and its namespace yet.
  return pRetry(() => client.apply<Machine>(Machines, machine, 'slipway-installer'), {
    retries: 200,
    minTimeout: 50,
    maxTimeout: 250,
    shouldRetry: ({ error }) => isStatus(error, 404),
  });
}

/** The Machine must exist already, or the token would be ended as belonging to none. */
export async function grantToken(client: Client, host: Joiner, token: string): Promise<void> {
  await client.apply(Secrets, tokenSecret(token, host.nodeName));
}

/** The release that a host which joins now must run: the cluster may have been updated since its install. */
export async function currentRelease(client: Client, record: ClusterRecord): Promise<string> {
  return (await completedRelease(client)) ?? record.release;
}

export async function hostsCluster(
  dir: ClusterDirectory,
  record: ClusterRecord,
  release: string,
): Promise<HostsCluster> {
  const { platform, networking, masters, apiVIP, sshKeys = [] } = record.plan;
  const { apiHost } = record;
  return {
    release,
    ca: (await readAuthority(pkiDir(dir.controlPlane), 'ca')).cert,
    networks: networking,
    registries: await readJson<RegistrySettings>(dir.registries),
    masters: masters.replicas,
    masterAddresses: masterAddresses(record),
    apiNames: apiNames(record),
    apiVIP,
    cloud: apiHost && apiVIP ? { platform, masters: masters.replicas, apiHost, apiVIP, sshKeys } : undefined,
  };
}

export async function agentConfig(
  dir: ClusterDirectory,
  record: ClusterRecord,
  host: Joiner,
  { token, release }: { token: string; release: string },
): Promise<AgentConfig> {
  const own = { providerID: hostProviderId(host.nodeName), isMaster: host.role === 'master', token };
  return hostConfig(await hostsCluster(dir, record, release), { ...host, ...own });
}
