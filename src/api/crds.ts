import * as z from 'zod';
import { bareMetalHost } from './baremetal.ts';
import * as config from './config.ts';
import { controlPlaneMachineSet, machine, machineHealthCheck, machineSet } from './machine.ts';
import { machineConfig, machineConfigPool } from './machine-config.ts';
import { groupOf, type Manifest, manifestOf, type Resource } from './meta.ts';
import { Config } from './node-updates.ts';
import * as resources from './resources.ts';

interface Column {
  name: string;
  type: string;
  jsonPath: string;
  priority?: number;
}

interface Definition {
  resource: Resource;
  schema: z.ZodType;
  shortNames?: string[];
  columns?: Column[];
  scale?: object;
}

const column = (name: string, jsonPath: string, type = 'string'): Column => ({ name, type, jsonPath });
const wide = (name: string, jsonPath: string): Column => ({ ...column(name, jsonPath), priority: 1 });
const ofCondition = (type: string, field: string): string => `.status.conditions[?(@.type=="${type}")].${field}`;
const state = (type: string): Column => column(type, ofCondition(type, 'status'));
const machineKey = (map: string, key: string): string => `.metadata.${map}['machine\\.openshift\\.io/${key}']`;
const age = column('Age', '.metadata.creationTimestamp', 'date');

const scale = {
  specReplicasPath: '.spec.replicas',
  statusReplicasPath: '.status.replicas',
  labelSelectorPath: '.status.labelSelector',
};

const DEFINITIONS: readonly Definition[] = [
  {
    resource: resources.ClusterVersions,
    schema: config.clusterVersion,
    columns: [
      column('Version', '.status.history[?(@.state=="Completed")].version'),
      state('Available'),
      state('Progressing'),
      column('Since', ofCondition('Progressing', 'lastTransitionTime'), 'date'),
      column('Status', ofCondition('Progressing', 'message')),
    ],
  },
  {
    resource: resources.ClusterOperators,
    schema: config.clusterOperator,
    shortNames: ['co'],
    columns: [
      column('Version', '.status.versions[?(@.name=="operator")].version'),
      ...['Available', 'Progressing', 'Degraded'].map(state),
      column('Since', ofCondition('Available', 'lastTransitionTime'), 'date'),
    ],
  },
  { resource: resources.Infrastructures, schema: config.infrastructure },
  { resource: resources.Schedulers, schema: config.scheduler },
  { resource: resources.Consoles, schema: config.consoleConfig },
  {
    resource: resources.Machines,
    schema: machine,
    columns: [
      column('Phase', '.status.phase'),
      column('Type', machineKey('labels', 'instance-type')),
      column('Region', machineKey('labels', 'region')),
      column('Zone', machineKey('labels', 'zone')),
      age,
      wide('Node', '.status.nodeRef.name'),
      wide('ProviderID', '.spec.providerID'),
      wide('State', machineKey('annotations', 'instance-state')),
    ],
  },
  {
    resource: resources.MachineSets,
    schema: machineSet,
    columns: [
      column('Desired', '.spec.replicas', 'integer'),
      column('Current', '.status.replicas', 'integer'),
      column('Ready', '.status.readyReplicas', 'integer'),
      column('Available', '.status.availableReplicas'),
      age,
    ],
    scale,
  },
  {
    resource: resources.MachineHealthChecks,
    schema: machineHealthCheck,
    shortNames: ['mhc', 'mhcs'],
    columns: [
      column('MaxUnhealthy', '.spec.maxUnhealthy'),
      column('ExpectedMachines', '.status.expectedMachines', 'integer'),
      column('CurrentHealthy', '.status.currentHealthy', 'integer'),
    ],
  },
  {
    resource: resources.ControlPlaneMachineSets,
    schema: controlPlaneMachineSet,
    columns: [
      column('Desired', '.spec.replicas', 'integer'),
      column('Current', '.status.replicas', 'integer'),
      ...['Ready', 'Updated', 'Unavailable'].map((name) =>
        column(name, `.status.${name.toLowerCase()}Replicas`, 'integer'),
      ),
      column('State', '.spec.state'),
      age,
    ],
    scale,
  },
  {
    resource: resources.MachineConfigs,
    schema: machineConfig,
    shortNames: ['mc'],
    columns: [
      column('GeneratedByController', `.metadata.annotations.${Config.renderedBy.replaceAll('.', '\\.')}`),
      column('IgnitionVersion', '.spec.config.ignition.version'),
      age,
    ],
  },
  {
    resource: resources.MachineConfigPools,
    schema: machineConfigPool,
    shortNames: ['mcp'],
    columns: [
      column('Config', '.status.configuration.name'),
      ...['Updated', 'Updating', 'Degraded'].map(state),
      column('MachineCount', '.status.machineCount', 'number'),
      column('ReadyMachineCount', '.status.readyMachineCount', 'number'),
      column('UpdatedMachineCount', '.status.updatedMachineCount', 'number'),
      column('DegradedMachineCount', '.status.degradedMachineCount', 'number'),
      age,
    ],
  },
  {
    resource: resources.BareMetalHosts,
    schema: bareMetalHost,
    shortNames: ['bmh', 'bmhost'],
    columns: [
      wide('Status', '.status.operationalStatus'),
      column('State', '.status.provisioning.state'),
      column('Consumer', '.spec.consumerRef.name'),
      wide('BMC', '.spec.bmc.address'),
      column('Online', '.spec.online'),
      column('Error', '.status.errorType'),
      age,
    ],
  },
];

function crdOf({ resource, schema, shortNames, columns, scale }: Definition): Manifest {
  const { kind, plural } = resource;
  const group = groupOf(resource.apiVersion);
  const version = {
    name: resource.apiVersion.slice(group.length + 1),
    served: true,
    storage: true,
    schema: { openAPIV3Schema: z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' }) },
    subresources: resource === resources.MachineConfigs ? undefined : { status: {}, scale },
    additionalPrinterColumns: columns,
  };
  const names = { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames };
  const spec = { group, names, scope: resource.namespaced ? 'Namespaced' : 'Cluster', versions: [version] };
  return JSON.parse(JSON.stringify(manifestOf(resources.Crds, { name: `${plural}.${group}` }, { spec }))) as Manifest;
}

/** The CustomResourceDefinition of every kind that Slipway serves. */
export function customResourceDefinitions(): Manifest[] {
  return DEFINITIONS.map(crdOf);
}
