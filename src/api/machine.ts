// The kinds of machine.openshift.io.
import * as z from 'zod';
import {
  condition,
  count,
  intOrPercent,
  labels,
  labelSelector,
  listMap,
  type ObjectOf,
  objectReference,
  opaque,
  rule,
  text,
  time,
} from './schema-parts.ts';

const conditions = listMap(condition.extend({ severity: text }), 'type');
const hooks = listMap(z.object({ name: z.string().min(3).max(256), owner: z.string().min(3).max(512) }), 'name');

const embeddedMeta = z.object({
  name: text,
  generateName: text,
  namespace: text,
  labels,
  annotations: labels,
  ownerReferences: z.array(opaque).optional(),
});

const machineSpec = z.object({
  metadata: embeddedMeta.describe('Labels and annotations for the Node.').optional(),
  taints: z
    .array(z.object({ key: z.string(), effect: z.string(), value: text, timeAdded: time.optional() }))
    .describe('Taints for the Node.')
    .optional(),
  lifecycleHooks: z
    .object({ preDrain: hooks, preTerminate: hooks })
    .describe('Each hook holds up that step of a deletion until its owner removes it.')
    .optional(),
  providerID: text,
  providerSpec: z
    .object({ value: opaque.optional() })
    .describe('What the provider needs to make the instance.')
    .optional(),
});

export const machine = z.object({
  spec: machineSpec.optional(),
  status: z
    .object({
      phase: text.describe('Provisioning, Provisioned, Running, Deleting or Failed.'),
      addresses: z.array(z.object({ type: z.string(), address: z.string() })).optional(),
      nodeRef: objectReference,
      conditions,
      errorReason: text,
      errorMessage: text,
      lastUpdated: time.optional(),
      lastOperation: z.object({ type: text, state: text, description: text, lastUpdated: time.optional() }).optional(),
      providerStatus: opaque.optional(),
    })
    .optional(),
});
export type Machine = ObjectOf<typeof machine>;
export type MachineStatus = NonNullable<Machine['status']>;

export const machineSet = z.object({
  spec: z
    .object({
      replicas: z.int32().min(0).default(1),
      minReadySeconds: count,
      deletePolicy: z.enum(['Random', 'Newest', 'Oldest']).optional(),
      selector: labelSelector.optional(),
      template: z.object({ metadata: embeddedMeta.optional(), spec: machineSpec.optional() }).optional(),
    })
    .optional(),
  status: z
    .object({
      replicas: count,
      fullyLabeledReplicas: count,
      readyReplicas: count,
      availableReplicas: count,
      observedGeneration: z.int().optional(),
      labelSelector: text,
      errorReason: text,
      errorMessage: text,
      conditions,
    })
    .optional(),
});
export type MachineSet = ObjectOf<typeof machineSet>;

const duration = z.string().regex(/^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$/);

export const machineHealthCheck = z.object({
  spec: z
    .object({
      selector: labelSelector.optional(),
      unhealthyConditions: z
        .array(z.object({ type: z.string().min(1), status: z.string().min(1), timeout: duration }))
        .optional(),
      maxUnhealthy: intOrPercent.default('100%').describe('With more Machines unhealthy than this, none is replaced.'),
      nodeStartupTimeout: duration.default('10m').describe('How long a Machine may go without a Node; 0 is for ever.'),
      remediationTemplate: opaque.optional(),
    })
    .meta(
      rule('!has(self.remediationTemplate)', 'remediationTemplate is not supported: unhealthy Machines are deleted'),
    )
    .optional(),
  status: z
    .object({ expectedMachines: count, currentHealthy: count, remediationsAllowed: count, conditions })
    .optional(),
});
export type MachineHealthCheck = ObjectOf<typeof machineHealthCheck>;

export const controlPlaneMachineSet = z.object({
  spec: z
    .object({
      state: z
        .enum(['Active', 'Inactive'])
        .default('Inactive')
        .meta(rule("oldSelf != 'Active' || self == oldSelf", 'state cannot go back from Active')),
      replicas: z
        .int32()
        .default(3)
        .meta(rule('(self == 3 || self == 5) && self == oldSelf', 'replicas is 3 or 5, and cannot change')),
      selector: labelSelector.meta(rule('self == oldSelf', 'selector cannot change')),
      strategy: z.object({ type: z.enum(['RollingUpdate', 'OnDelete']).default('RollingUpdate') }).optional(),
      machineNamePrefix: text,
      template: z.object({
        machineType: z.enum(['machines_v1beta1_machine_openshift_io']),
        machines_v1beta1_machine_openshift_io: z
          .object({ metadata: z.object({ labels, annotations: labels }), spec: machineSpec })
          .optional(),
      }),
    })
    .optional(),
  status: z
    .object({
      replicas: count,
      readyReplicas: count,
      updatedReplicas: count,
      unavailableReplicas: count,
      observedGeneration: z.int().optional(),
      conditions: listMap(condition, 'type'),
    })
    .optional(),
});
export type ControlPlaneMachineSet = ObjectOf<typeof controlPlaneMachineSet>;
