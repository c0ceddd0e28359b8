import * as z from 'zod';
import type { Machine } from '../../api/machine.ts';
import { labelSelector } from '../../api/schema-parts.ts';
import { parseProviderSpec } from '../read-spec.ts';

const localProviderSpec = z.strictObject({
  kind: z.literal('LocalProviderSpec'),
  apiVersion: z.string().optional(),
  metadata: z.unknown().optional(),
  fault: z.enum(['never-joins', 'wrong-address', 'inspection-hangs']).optional(),
  /** With this, the machine boots on a simulated BareMetalHost that it has claimed. */
  hostSelector: z.strictObject(labelSelector.shape).optional(),
  additionalNetworks: z.int().min(0).max(8).optional(),
  /** Only shown, in the Machine's Type column. */
  instanceType: z
    .string()
    .regex(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/)
    .optional(),
});
export type LocalProviderSpec = z.infer<typeof localProviderSpec>;

export function readSpec(machine: Machine): LocalProviderSpec {
  return parseProviderSpec(localProviderSpec, machine);
}
