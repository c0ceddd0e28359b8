// Simulated bare-metal hosts. Each is no more than its BareMetalHost, until a local machine boots on it.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { type PlatformStore, Records } from '../../local/store.ts';
import type { HostEntry } from '../manifests.ts';

/** What every simulated BMC takes. It is no secret: nothing listens for it. */
export const SIMULATED_LOGIN = { username: 'admin', password: 'password' } as const;
export const SIMULATED_IMAGE = { url: 'http://simulated.invalid/image.raw', checksum: '0'.repeat(64) } as const;

/** Keeps a host in inspection. */
export interface Hold {
  /** The pool whose counted fault it has used up, if any. */
  readonly pool?: string;
  readonly released: boolean;
}

/** By host. The provider writes each once, and then only `slipway fault` does. */
export function holdsIn({ dir }: PlatformStore): Records<Hold> {
  return new Records(join(dir, 'inspection-holds'));
}

export function simulatedHost(name: string, role: string): HostEntry {
  const digits = createHash('sha256').update(name).digest('hex').slice(0, 10);
  return {
    name,
    role,
    bmc: { address: `redfish://simulated.invalid/redfish/v1/Systems/${name}`, ...SIMULATED_LOGIN },
    bootMACAddress: `02${digits.replace(/../g, ':$&')}`,
  };
}
