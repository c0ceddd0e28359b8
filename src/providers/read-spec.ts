import type { ZodType } from 'zod';
import type { Machine } from '../api/machine.ts';
import { InvalidConfiguration } from './provider.ts';

/** A Machine's providerSpec, or an InvalidConfiguration that names each wrong field. */
export function parseProviderSpec<T>(schema: ZodType<T>, machine: Machine): T {
  const { data, error } = schema.safeParse(machine.spec?.providerSpec?.value);
  if (!error) return data;
  const problems = error.issues.map(
    ({ path, message }) => `${['spec.providerSpec.value', ...path].join('.')}: ${message}`,
  );
  throw new InvalidConfiguration(problems.join('; '));
}
