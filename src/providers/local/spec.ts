import * as z from 'zod';
import type { Machine } from '../../api/machine.ts';
import { InvalidConfiguration } from '../provider.ts';

const localProviderSpec = z.strictObject({
  kind: z.literal('LocalProviderSpec'),
  apiVersion: z.string().optional(),
  metadata: z.unknown().optional(),
  fault: z.enum(['never-joins', 'wrong-address']).optional(),
  additionalNetworks: z.int().min(0).max(8).optional(),
  /** Only shown, in the Machine's Type column. */
  instanceType: z
    .string()
    .regex(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/)
    .optional(),
});
export type LocalProviderSpec = z.infer<typeof localProviderSpec>;

export function readSpec(machine: Machine): LocalProviderSpec {
  const { data, error } = localProviderSpec.safeParse(machine.spec?.providerSpec?.value);
  if (data) return data;
  const problems = error.issues.map(
    ({ path, message }) => `${['spec.providerSpec.value', ...path].join('.')}: ${message}`,
  );
  throw new InvalidConfiguration(problems.join('; '));
}
