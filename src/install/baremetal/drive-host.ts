// Runs the hosts' own state machine in the installer, before there is an API server to keep their status.
import { randomUUID } from 'node:crypto';
import type { BareMetalHost, HostStatus } from '../../api/baremetal.ts';
import type { Secret } from '../../api/core.ts';
import { sameJson } from '../../kube/write-status.ts';
import { type Provisioner, ProvisionerUnavailable } from '../../providers/baremetal/provisioner.ts';
import { stepHost } from '../../providers/baremetal/step.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { pause } from '../../system/waiting.ts';

/** How long Ironic may be away, as for a restart. */
const OUTAGE_ALLOWANCE = 2 * MINUTE;

export interface Drive {
  readonly provisioner: Provisioner;
  readonly secrets: readonly Secret[];
  readonly isThere: (host: BareMetalHost) => boolean;
  /** Called with each new status, before anything is done on the strength of it. */
  readonly store?: (status: HostStatus) => Promise<void>;
  readonly signal: AbortSignal;
}

/** Repeats `step` through an outage of the provisioner, unless that lasts. */
async function throughOutage<T>(step: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (const until = Date.now() + OUTAGE_ALLOWANCE; ; await pause(SECOND, signal)) {
    signal.throwIfAborted();
    try {
      return await step();
    } catch (error) {
      if (!(error instanceof ProvisionerUnavailable) || Date.now() > until) throw error;
    }
  }
}

/** Gives the host once it is there, or as soon as it has an error: somebody is watching, so nothing is retried. */
export async function driveHost(start: BareMetalHost, drive: Drive): Promise<BareMetalHost> {
  const { provisioner, secrets, isThere, store, signal } = drive;
  // The config may have been corrected since the last run, so its logins count as new.
  const resourceVersion = randomUUID();
  const secret = async (name: string): Promise<Secret | undefined> => {
    const found = secrets.find(({ metadata }) => metadata.name === name);
    return found && { ...found, metadata: { ...found.metadata, resourceVersion } };
  };
  const surroundings = { provisioner, secret, now: Date.now, admit: () => true };
  let host = start;
  while (!isThere(host) && !host.status?.errorType) {
    const { status, after = SECOND } = await throughOutage(() => stepHost(host, surroundings), signal);
    if (sameJson(status, host.status)) await pause(after, signal);
    else await store?.(status);
    host = { ...host, status };
  }
  return host;
}
