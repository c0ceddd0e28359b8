import { join } from 'node:path';
import type { Manifest } from '../api/meta.ts';
import type { Connection } from '../kube/connection.ts';
import { HostPath } from '../node/agent/layout.ts';
import { pkiDir } from '../node/control-plane/credentials.ts';
import { MasterPort } from '../node/control-plane-config.ts';
import { newToken, tokenSecret } from '../operators/machine-api/join-tokens.ts';
import { ensureClusterKeys, readAuthority, readClusterKeys, writeClusterKeys } from '../pki/cluster-keys.ts';
import { hostNumbers } from '../providers/local/addressing.ts';
import type { LocalPlatform } from '../providers/local/driver.ts';
import { LocalProvider } from '../providers/local/provider.ts';
import { sourceEnvironment } from '../release/binaries.ts';
import { addressAt } from '../system/cidr.ts';
import { Exit, SlipwayError } from '../system/errors.ts';
import { isPortFree, LOOPBACK } from '../system/ports.ts';
import { findDaemons, startDaemon } from '../system/processes.ts';
import { selfCommand } from '../system/self.ts';
import { adminAccess } from './admin-access.ts';
import { rehearsedHosts } from './baremetal/simulated.ts';
import type { ClusterDirectory, ClusterRecord } from './directory.ts';
import { apiNames, apiUrl, masterMachine } from './manifests.ts';
import { needsRoom } from './plan.ts';

export const PLATFORM_DAEMON = 'platform';

function platformSettings(record: ClusterRecord, binDir: string, ca: string): LocalPlatform {
  const { infraID, release, ports } = record;
  const { nodes, networking: networks, faults, masters, workers, simulatedHosts } = record.plan;
  // The first master is the first host to be made, so its address is known before it exists.
  const [first = 0] = hostNumbers(networks.machineNetworks);
  const server =
    nodes === 'real'
      ? `https://${addressAt(networks.machineNetworks[0] ?? '', first)}:${MasterPort.api}`
      : apiUrl(record);
  const hostNames: LocalPlatform['hostNames'] = simulatedHosts ? {} : { master: masters.hosts, worker: workers.hosts };
  return {
    infraID,
    nodes,
    release,
    masters: masters.replicas,
    binDir,
    networks,
    ports,
    server,
    apiNames: apiNames(record),
    ca,
    faults,
    hostNames,
  };
}

/** There is no bootstrap machine: the installer makes the first master, and the cluster adopts it. */
async function makeFirstMaster(dir: ClusterDirectory, record: ClusterRecord): Promise<Manifest[]> {
  const machine = masterMachine(record, 0);
  // Only a first boot is given the keys: with them and no etcd data, a host founds a cluster.
  if (record.plan.nodes === 'real' && !(await dir.platform.instances.get(machine.metadata.name))) {
    const keys = await readClusterKeys(pkiDir(dir.controlPlane));
    await writeClusterKeys(pkiDir(join(dir.disks, machine.metadata.name, HostPath.data)), keys);
  }
  const provider = await LocalProvider.open(dir.platform);
  await provider.create(machine, async () => newToken(), rehearsedHosts(record, 'master')[0]);
  const token = (await dir.platform.instances.get(machine.metadata.name))?.userData?.token;
  return token === undefined ? [] : [tokenSecret(token, machine.metadata.name)];
}

async function refuseTakenPorts({ ports, plan }: ClusterRecord, running: ReadonlyMap<string, unknown>): Promise<void> {
  const holders: [number, string][] =
    plan.nodes === 'simulated'
      ? [
          [ports.api, 'kube-apiserver'],
          [ports.console, PLATFORM_DAEMON],
        ]
      : [];
  for (const [port, daemon] of holders) {
    if (running.has(daemon) || (await isPortFree(port))) continue;
    throw new SlipwayError(
      'PortInUse',
      `another program listens on ${LOOPBACK}:${port}, which this cluster's ${daemon} needs`,
      {
        exit: Exit.infrastructure,
        remedy: `Find it with: ss -ltnp sport = :${port}`,
      },
    );
  }
}

/** The first master is about to be booted again, and must not be judged by how the last try went. */
async function forgetBootFailure({ platform: { status } }: ClusterDirectory, record: ClusterRecord): Promise<void> {
  const { name } = masterMachine(record, 0).metadata;
  const last = await status.get(name);
  if (last?.state === 'error') await status.set(name, { ...last, state: 'stopped', message: undefined });
}

export interface Launched {
  /** As the cluster's administrator. */
  readonly connection: Connection;
  /** What the first master needs in order to join. */
  readonly joinSecrets: readonly Manifest[];
  /** When the platform was started, if it was not running. */
  readonly startedAt?: number;
}

/** Makes whatever the cluster lacks on disk, and starts its platform unless that runs. Safe to repeat from any point. */
export async function launch(
  dir: ClusterDirectory,
  record: ClusterRecord,
  binDir: string,
  needsMaster = false,
): Promise<Launched> {
  const owner = dir.owner(record);
  const running = findDaemons(owner);
  const isUp = running.has(PLATFORM_DAEMON);
  if (!isUp) await refuseTakenPorts(record, running);

  const dataDir = dir.controlPlane;
  const isNew = Object.keys(record.applied).length === 0;
  if (isNew) await ensureClusterKeys(pkiDir(dataDir));
  const { cert: ca } = await readAuthority(pkiDir(dataDir), 'ca');
  await dir.platform.saveSettings(platformSettings(record, binDir, ca));
  const joinSecrets = isNew || needsMaster ? await makeFirstMaster(dir, record) : [];

  if (!isUp) await forgetBootFailure(dir, record);
  const startedAt = isUp ? undefined : Date.now();
  if (!isUp)
    await startDaemon(
      owner,
      {
        name: PLATFORM_DAEMON,
        ...selfCommand(['platform', `--dir=${dir.path}`], needsRoom(record.plan)),
        env: sourceEnvironment(),
      },
      join(dir.logs, `${PLATFORM_DAEMON}.log`),
    );

  return { connection: await adminAccess(dir, record), joinSecrets, startedAt };
}
