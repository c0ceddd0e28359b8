import type { Address } from '../api/core.ts';
import type { Machine } from '../api/machine.ts';
import { SlipwayError } from '../system/errors.ts';

/** What a provider knows of the host behind a Machine. */
export interface Instance {
  readonly providerID?: string;
  /** The addresses that the Machine shows. */
  readonly addresses: readonly Address[];
  /** Every name and address that is the instance's own. Certificates are approved for these alone. */
  readonly identities: readonly Address[];
  /** `starting` while the host is being built or booted. It need have no addresses yet. */
  readonly state: 'starting' | 'running' | 'stopped' | 'error';
  /** Why it is not running, in the provider's words. */
  readonly message?: string;
  readonly type: string;
  readonly region?: string;
  readonly zone?: string;
}

/** Makes hosts. Every call is safe to repeat, since the caller may be killed between any two. */
export interface Provider {
  find(machine: Machine): Promise<Instance | undefined>;
  /** Makes the instance unless it exists. `joinToken` is called only if a host is going to boot. */
  create(machine: Machine, joinToken: () => Promise<string>): Promise<Instance>;
  /** Starts to remove the instance, and says whether it is gone. */
  delete(machine: Machine): Promise<boolean>;
  /** Calls back with a Machine's name when its instance may have changed. */
  watch(listener: (machine: string) => void, signal: AbortSignal): void;
}

/** A Machine that no retry can create. It becomes Failed. */
export class InvalidConfiguration extends SlipwayError {
  constructor(message: string) {
    super('InvalidConfiguration', message);
  }
}
