// What makes one host a member: its Machine and token in the cluster, and its agent's config.
import type { Machine } from '../../api/machine.ts';
import { manifestOf } from '../../api/meta.ts';
import { Label, MACHINE_NAMESPACE } from '../../api/names.ts';
import { ClusterVersions, Machines, Secrets } from '../../api/resources.ts';
import { MASTER_TAINT } from '../../api/roles.ts';
import type { Client } from '../../kube/client.ts';
import type { AgentConfig } from '../../node/agent/config.ts';
import { pkiDir } from '../../node/control-plane/credentials.ts';
import { MasterPort, masterConfig } from '../../node/control-plane-config.ts';
import type { RegistrySettings } from '../../node/join-config.ts';
import { tokenSecret } from '../../operators/machine-api/join-tokens.ts';
import type { HostsSite } from '../../operators/site.ts';
import { readAuthority } from '../../pki/cluster-keys.ts';
import { type HostProviderSpec, hostProviderId } from '../../providers/ssh/provider.ts';
import { readJson } from '../../system/files.ts';
import { httpsUrl } from '../../system/urls.ts';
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
  return client.apply<Machine>(
    Machines,
    manifestOf(Machines, { ...machineName(host), labels: machineLabels(record, host.role) }, { spec }),
    'slipway-installer',
  );
}

/** The Machine must exist already, or the token would be ended as belonging to none. */
export async function grantToken(client: Client, host: Joiner, token: string): Promise<void> {
  await client.apply(Secrets, tokenSecret(token, host.nodeName));
}

/** The release that a host which joins now must run: the cluster may have been updated since its install. */
export async function currentRelease(client: Client, record: ClusterRecord): Promise<string> {
  const history = (await client.get(ClusterVersions, { name: 'version' }))?.status?.history;
  return history?.find(({ state }) => state === 'Completed')?.version ?? record.release;
}

export async function agentConfig(
  dir: ClusterDirectory,
  record: ClusterRecord,
  host: Joiner,
  { token, release }: { token: string; release: string },
): Promise<AgentConfig> {
  const { networking: networks, masters } = record.plan;
  const addresses = masterAddresses(record);
  const site: HostsSite = { release, masters: masters.replicas };
  const isMaster = host.role === 'master';
  return {
    join: {
      nodeName: host.nodeName,
      release,
      server: httpsUrl(addresses[0] ?? '', MasterPort.api),
      masters: addresses,
      ca: (await readAuthority(pkiDir(dir.controlPlane), 'ca')).cert,
      token,
      providerID: hostProviderId(host.nodeName),
      nodeIPs: [host.address],
      labels: { [Label.nodeKind]: 'real' },
      taints: isMaster ? [MASTER_TAINT] : [],
      networks,
      registries: await readJson<RegistrySettings>(dir.registries),
    },
    controlPlane: isMaster
      ? masterConfig({
          address: host.address,
          apiNames: apiNames(record),
          apiVIP: record.plan.apiVIP,
          networks,
          operatorArgs: [`--on-hosts=${JSON.stringify(site)}`],
        })
      : undefined,
    sharedMachine: host.shared,
  };
}
