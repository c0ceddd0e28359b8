import type { Machine } from '../api/machine.ts';
import { type Manifest, manifestOf } from '../api/meta.ts';
import { INSTALL_CONFIG, Label, MACHINE_NAMESPACE } from '../api/names.ts';
import * as api from '../api/resources.ts';
import { MasterPort } from '../node/control-plane-config.ts';
import { LOOPBACK } from '../system/ports.ts';
import { httpsUrl } from '../system/urls.ts';
import type { ClusterRecord } from './directory.ts';
import type { PlannedInstall, Pool, Role } from './plan.ts';

const CONFIG_NAMESPACE = 'openshift-config';

export function masterAddresses({ hosts = [] }: ClusterRecord): string[] {
  return hosts.filter(({ role }) => role === 'master').map(({ address }) => address);
}

export function apiUrl(record: ClusterRecord): string {
  const host = record.plan.apiHost ?? masterAddresses(record)[0];
  return host === undefined ? httpsUrl(LOOPBACK, record.ports.api) : httpsUrl(host, MasterPort.api);
}

export function apiNames({ plan: { name, baseDomain, apiHost } }: ClusterRecord): string[] {
  return [
    LOOPBACK,
    'localhost',
    `api.${name}.${baseDomain}`,
    `api-int.${name}.${baseDomain}`,
    ...(apiHost ? [apiHost] : []),
  ];
}

export function machineLabels({ infraID }: ClusterRecord, role: Role): Record<string, string> {
  return { [Label.cluster]: infraID, [Label.machineRole]: role, [Label.machineType]: role };
}

function machineSpec({ additionalNetworks, instanceType }: Pool): NonNullable<Machine['spec']> {
  return {
    providerSpec: {
      value: { kind: 'LocalProviderSpec', additionalNetworks: additionalNetworks || undefined, instanceType },
    },
  };
}

/** A Machine of the pool that belongs to no MachineSet. */
export function loneMachine(record: ClusterRecord, role: Role, name: string): Manifest & Machine {
  const metadata = { namespace: MACHINE_NAMESPACE, name, labels: machineLabels(record, role) };
  return manifestOf(api.Machines, metadata, { spec: machineSpec(record.plan[`${role}s`]) });
}

export function masterMachine(record: ClusterRecord, index: number): Manifest & Machine {
  return loneMachine(record, 'master', `${record.infraID}-master-${index}`);
}

function workerSet(record: ClusterRecord): Manifest {
  const name = `${record.infraID}-worker-0`;
  const matchLabels = { [Label.cluster]: record.infraID, [Label.machineSet]: name };
  const labels = machineLabels(record, 'worker');
  const template = { metadata: { labels: { ...labels, ...matchLabels } }, spec: machineSpec(record.plan.workers) };
  return manifestOf(
    api.MachineSets,
    { namespace: MACHINE_NAMESPACE, name, labels },
    { spec: { replicas: record.plan.workers.replicas, selector: { matchLabels }, template } },
  );
}

/** One or two masters have no quorum to keep through a replacement, so they get no set. */
function masterSet(record: ClusterRecord): [string, Manifest][] {
  const { masters } = record.plan;
  if (masters.replicas < 3) return [];
  const labels = machineLabels(record, 'master');
  const machines_v1beta1_machine_openshift_io = { metadata: { labels }, spec: machineSpec(masters) };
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

function infrastructure(record: ClusterRecord): Manifest {
  const { masters, workers } = record.plan;
  const topology = (replicas: number): string => (replicas === 1 ? 'SingleReplica' : 'HighlyAvailable');
  const type = record.hosts ? 'None' : 'External';
  const status = {
    infrastructureName: record.infraID,
    platform: type,
    platformStatus: { type },
    apiServerURL: apiUrl(record),
    controlPlaneTopology: masters.replicas === 2 ? 'DualReplica' : topology(masters.replicas),
    infrastructureTopology: topology(workers.replicas || masters.replicas),
  };
  return manifestOf(
    api.Infrastructures,
    { name: 'cluster' },
    { spec: { platformSpec: { type, external: record.hosts ? undefined : { platformName: 'local' } } }, status },
  );
}

function localMachines(record: ClusterRecord): [string, Manifest][] {
  const { masters } = record.plan;
  return [
    ...Array.from({ length: masters.replicas }, (_, index): [string, Manifest] => [
      `openshift/99_openshift-cluster-api_master-machines-${index}.yaml`,
      masterMachine(record, index),
    ]),
    ...masterSet(record),
    ['openshift/99_openshift-cluster-api_worker-machineset-0.yaml', workerSet(record)],
  ];
}

/** What makes this cluster different from any other of its release, by the file that holds it. */
export function clusterManifests(record: ClusterRecord, { redacted }: PlannedInstall): Map<string, Manifest> {
  const { workers } = record.plan;
  return new Map<string, Manifest>([
    [
      'manifests/cluster-config.yaml',
      manifestOf(api.ConfigMaps, INSTALL_CONFIG, { data: { 'install-config': redacted } }),
    ],
    ['manifests/cluster-infrastructure-02-config.yaml', infrastructure(record)],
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
    ...(record.hosts ? [] : localMachines(record)),
  ]);
}
