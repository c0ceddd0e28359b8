import type { Machine } from '../api/machine.ts';
import { type Manifest, manifestOf } from '../api/meta.ts';
import { INSTALL_CONFIG, Label, MACHINE_NAMESPACE } from '../api/names.ts';
import * as api from '../api/resources.ts';
import { MasterPort } from '../node/control-plane-config.ts';
import { LOOPBACK } from '../system/ports.ts';
import { httpsUrl } from '../system/urls.ts';
import { simulatedManifests } from './baremetal/simulated.ts';
import type { Cloud } from './cloud/cloud.ts';
import { type ClusterRecord, isLocal } from './directory.ts';
import type { PlannedInstall, Role } from './plan.ts';

const CONFIG_NAMESPACE = 'openshift-config';

/** The addresses by which masters are reached from here. On a cloud there is one, which leads to any of them. */
export function masterAddresses({ hosts = [], apiHost }: ClusterRecord): string[] {
  if (apiHost !== undefined) return [apiHost];
  return hosts.filter(({ role }) => role === 'master').map(({ address }) => address);
}

export function apiUrl(record: ClusterRecord): string {
  const host = record.plan.apiHost ?? masterAddresses(record)[0];
  return host === undefined ? httpsUrl(LOOPBACK, record.ports.api) : httpsUrl(host, MasterPort.api);
}

export function apiNames(record: ClusterRecord): string[] {
  const { name, baseDomain, apiHost = record.apiHost, apiVIP } = record.plan;
  return [
    LOOPBACK,
    'localhost',
    `api.${name}.${baseDomain}`,
    `api-int.${name}.${baseDomain}`,
    ...new Set([apiHost ?? [], apiVIP ?? []].flat()),
  ];
}

export function machineLabels({ infraID }: ClusterRecord, role: Role): Record<string, string> {
  return { [Label.cluster]: infraID, [Label.machineRole]: role, [Label.machineType]: role };
}

function machineSpec({ plan }: ClusterRecord, role: Role, cloud: Cloud | undefined): NonNullable<Machine['spec']> {
  if (cloud) return { providerSpec: { value: cloud.providerSpec(role) } };
  const { additionalNetworks, instanceType } = plan[`${role}s`];
  return {
    providerSpec: {
      value: {
        kind: 'LocalProviderSpec',
        additionalNetworks: additionalNetworks || undefined,
        instanceType,
        hostSelector: plan.simulatedHosts && {},
      },
    },
  };
}

/** A Machine of the pool that belongs to no MachineSet. */
export function loneMachine(record: ClusterRecord, role: Role, name: string, cloud?: Cloud): Manifest & Machine {
  const metadata = { namespace: MACHINE_NAMESPACE, name, labels: machineLabels(record, role) };
  return manifestOf(api.Machines, metadata, { spec: machineSpec(record, role, cloud) });
}

export function masterMachine(record: ClusterRecord, index: number, cloud?: Cloud): Manifest & Machine {
  return loneMachine(record, 'master', `${record.infraID}-master-${index}`, cloud);
}

function workerSet(record: ClusterRecord, cloud: Cloud | undefined): Manifest {
  const name = `${record.infraID}-worker-0`;
  const matchLabels = { [Label.cluster]: record.infraID, [Label.machineSet]: name };
  const labels = machineLabels(record, 'worker');
  const template = { metadata: { labels: { ...labels, ...matchLabels } }, spec: machineSpec(record, 'worker', cloud) };
  return manifestOf(
    api.MachineSets,
    { namespace: MACHINE_NAMESPACE, name, labels },
    { spec: { replicas: record.plan.workers.replicas, selector: { matchLabels }, template } },
  );
}

/** One or two masters have no quorum to keep through a replacement, so they get no set. */
function masterSet(record: ClusterRecord, cloud: Cloud | undefined): [string, Manifest][] {
  const { masters } = record.plan;
  if (masters.replicas < 3) return [];
  const labels = machineLabels(record, 'master');
  const machines_v1beta1_machine_openshift_io = { metadata: { labels }, spec: machineSpec(record, 'master', cloud) };
  const template = { machineType: 'machines_v1beta1_machine_openshift_io', machines_v1beta1_machine_openshift_io };
  const spec = {
    state: 'Active',
    replicas: masters.replicas,
    selector: { matchLabels: labels },
    strategy: { type: 'RollingUpdate' },
    template,
  };
  const set = manifestOf(api.ControlPlaneMachineSets, { namespace: MACHINE_NAMESPACE, name: 'cluster' }, { spec });
  return [['openshift/99_openshift-machine-api_master-control-plane-machine-set.yaml', set]];
}

function infrastructure(record: ClusterRecord, cloud: Cloud | undefined): Manifest {
  const { name, baseDomain, masters, workers } = record.plan;
  const topology = (replicas: number): string => (replicas === 1 ? 'SingleReplica' : 'HighlyAvailable');
  const type = cloud?.type ?? (record.hosts ? 'None' : 'External');
  const status = {
    infrastructureName: record.infraID,
    platform: type,
    platformStatus: { type },
    // A cloud gives the address only once the install has begun.
    apiServerURL: cloud ? httpsUrl(`api.${name}.${baseDomain}`, MasterPort.api) : apiUrl(record),
    controlPlaneTopology: masters.replicas === 2 ? 'DualReplica' : topology(masters.replicas),
    infrastructureTopology: topology(workers.replicas || masters.replicas),
  };
  return manifestOf(
    api.Infrastructures,
    { name: 'cluster' },
    { spec: { platformSpec: { type, external: isLocal(record) ? { platformName: 'local' } : undefined } }, status },
  );
}

function machines(record: ClusterRecord, cloud: Cloud | undefined): [string, Manifest][] {
  const { masters } = record.plan;
  return [
    ...Array.from({ length: masters.replicas }, (_, index): [string, Manifest] => [
      `openshift/99_openshift-cluster-api_master-machines-${index}.yaml`,
      masterMachine(record, index, cloud),
    ]),
    ...masterSet(record, cloud),
    ['openshift/99_openshift-cluster-api_worker-machineset-0.yaml', workerSet(record, cloud)],
  ];
}

/** What makes this cluster different from any other of its release, by the file that holds it. */
export function clusterManifests(
  record: ClusterRecord,
  { redacted }: PlannedInstall,
  cloud?: Cloud,
): Map<string, Manifest> {
  const { workers } = record.plan;
  return new Map<string, Manifest>([
    [
      'manifests/cluster-config.yaml',
      manifestOf(api.ConfigMaps, INSTALL_CONFIG, { data: { 'install-config': redacted } }),
    ],
    ['manifests/cluster-infrastructure-02-config.yaml', infrastructure(record, cloud)],
    [
      'manifests/cluster-scheduler-02-config.yaml',
      manifestOf(api.Schedulers, { name: 'cluster' }, { spec: { mastersSchedulable: workers.replicas === 0 } }),
    ],
    [
      'manifests/cvo-overrides.yaml',
      manifestOf(
        api.ClusterVersions,
        { name: 'version' },
        { spec: { clusterID: record.clusterID, channel: 'stable' } },
      ),
    ],
    ['manifests/openshift-config-namespace.yaml', manifestOf(api.Namespaces, { name: CONFIG_NAMESPACE })],
    // The Machines of the user's own hosts come from the inventory.
    ...(record.hosts ? [] : machines(record, cloud)),
    ...(cloud?.manifests() ?? simulatedManifests(record, masterMachine(record, 0).metadata.name)),
  ]);
}
