// The kinds of machineconfiguration.openshift.io/v1.
import * as z from 'zod';
import { condition, count, labelSelector, listMap, type ObjectOf, opaque, text } from './schema-parts.ts';

const names = z.array(z.string()).nullable().optional();

export const machineConfig = z.object({
  spec: z
    .object({
      config: opaque.describe('An Ignition 3 config with files and systemd units.').optional(),
      // These are kept so that they can be refused by name, where the API server would drop them.
      baseOSExtensionsContainerImage: text,
      extensions: names,
      fips: z.boolean().optional(),
      kernelArguments: names,
      kernelType: text,
      osImageURL: text,
    })
    .optional(),
});
export type MachineConfig = ObjectOf<typeof machineConfig>;

const configuration = z
  .object({ name: text, source: z.array(z.object({ apiVersion: text, kind: text, name: text })).optional() })
  .optional();

const countOrShare = z
  .union([z.int(), z.string()])
  .meta({ anyOf: [{ type: 'integer' }, { type: 'string' }], 'x-kubernetes-int-or-string': true });

export const machineConfigPool = z.object({
  spec: z
    .object({
      machineConfigSelector: labelSelector.optional(),
      nodeSelector: labelSelector.optional(),
      maxUnavailable: countOrShare
        .describe('How many nodes may be out of service at once. The default is 1.')
        .optional(),
      paused: z.boolean().optional(),
      configuration,
    })
    .optional(),
  status: z
    .object({
      observedGeneration: z.int().optional(),
      configuration,
      conditions: listMap(condition, 'type'),
      machineCount: count,
      updatedMachineCount: count,
      readyMachineCount: count,
      unavailableMachineCount: count,
      degradedMachineCount: count,
    })
    .optional(),
});
export type MachineConfigPool = ObjectOf<typeof machineConfigPool>;
