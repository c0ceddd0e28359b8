import type { BareMetalHost, Hardware } from '../../api/baremetal.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';

export interface Credentials {
  readonly username: string;
  readonly password: string;
  /** Of their Secret. It changes whenever they do. */
  readonly version: string;
}

/** What cloud-init finds on a provisioned host. */
export interface ConfigDrive {
  readonly userData?: string;
  readonly networkData?: object;
  readonly metaData?: object;
}

/** What the provisioner knows of a host. */
export interface Sighting {
  readonly id: string;
  /** Its BMC has answered to the address and credentials that it has now. */
  readonly registered: boolean;
  readonly poweredOn?: boolean;
  /** It holds no image of the provisioner's, or is losing it. */
  readonly erased: boolean;
  /** Why its power cannot be managed, if it cannot. */
  readonly powerFault?: string;
}

export type Progress =
  | { readonly state: 'done'; readonly hardware?: Hardware }
  | { readonly state: 'working'; readonly detail?: string }
  | { readonly state: 'failed'; readonly message: string };

export const DONE: Progress = { state: 'done' };

export function failed(message: string): Progress {
  return { state: 'failed', message };
}

/**
 * Does to servers what their BareMetalHosts ask. Each operation takes one step, says how far it is, and is called until
 * it is done, so it is safe to repeat. A failure is reported for as long as `attempt` is the same; another tries anew.
 */
export interface Provisioner {
  /** How many hosts may be inspected, provisioned or deprovisioned at once. */
  readonly capacity: number;
  /** Gives undefined for a host that it does not know. */
  look(host: BareMetalHost, credentials: Credentials | undefined): Promise<Sighting | undefined>;
  register(host: BareMetalHost, credentials: Credentials, attempt: string): Promise<Progress>;
  inspect(host: BareMetalHost, attempt: string): Promise<Progress>;
  /** Makes an inspected host ready for an image. */
  prepare(host: BareMetalHost, attempt: string): Promise<Progress>;
  provision(host: BareMetalHost, drive: ConfigDrive, attempt: string): Promise<Progress>;
  deprovision(host: BareMetalHost, attempt: string): Promise<Progress>;
  power(host: BareMetalHost, wanted: Power): Promise<Progress>;
  /** Lets go of a host, and leaves its power and disks as they are. */
  forget(host: BareMetalHost): Promise<Progress>;
  /** Calls back with the name of a host or of its consumer that has changed, if it can tell without being asked. */
  watch?(listener: (name: string) => void, signal: AbortSignal): void;
}

export type Power = 'on' | 'soft off' | 'hard off';

/** The provisioner itself cannot be used, which is no fault of any host. */
export class ProvisionerUnavailable extends SlipwayError {
  constructor(message: string, cause?: unknown) {
    super('ProvisionerUnavailable', message, { exit: Exit.infrastructure, cause });
  }
}
