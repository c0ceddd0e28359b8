import * as z from 'zod';
import type { Machine } from '../../api/machine.ts';
import { type Instance, InvalidConfiguration, type Provider } from '../provider.ts';

const hostProviderSpec = z.strictObject({
  kind: z.literal('HostProviderSpec'),
  hostname: z.string().min(1),
  addresses: z.array(z.union([z.ipv4(), z.ipv6()])).min(1),
});
export type HostProviderSpec = z.infer<typeof hostProviderSpec>;

export function hostProviderId(hostname: string): string {
  return `host:///${hostname}`;
}

function instanceOf(machine: Machine): Instance {
  const { data } = hostProviderSpec.safeParse(machine.spec?.providerSpec?.value);
  if (!data)
    throw new InvalidConfiguration(
      'platform none cannot make hosts: add one to the inventory, or use `slipway create join-bundle`',
    );
  const addresses = [
    ...data.addresses.map((address) => ({ type: 'InternalIP', address })),
    { type: 'Hostname', address: data.hostname },
    { type: 'InternalDNS', address: data.hostname },
  ];
  return {
    providerID: hostProviderId(data.hostname),
    addresses,
    identities: addresses,
    state: 'running',
    type: 'host',
  };
}

/**
 * The user's own hosts. The cluster holds no key to them, so it can neither make nor end one:
 * the installer writes into each Machine what it found over ssh, and that is what the provider knows.
 */
export const hostProvider: Provider = {
  find: async (machine) => instanceOf(machine),
  create: async (machine) => instanceOf(machine),
  delete: async () => true,
  watch: () => undefined,
};
