import { randomUUID } from 'node:crypto';
import type { Lease } from '../api/core.ts';
import type { ObjectName } from '../api/meta.ts';
import { Leases } from '../api/resources.ts';
import { SECOND } from '../system/duration.ts';
import { messageOf, SlipwayError } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { pause, scoped } from '../system/waiting.ts';
import { Client } from './client.ts';
import type { Connection } from './connection.ts';

export interface Election {
  readonly connection: Connection;
  readonly lease: ObjectName;
  /** Names the candidate. Its identity is this, an underscore and a random id, as Kubernetes' own are. */
  readonly candidate: string;
  readonly leaseSeconds?: number;
  readonly log: Log;
}

/** A Lease's times have six decimals. */
export function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}

/**
 * Runs `lead` whenever this process holds the Lease, until the signal aborts. `lead` gets a signal that aborts
 * when the term ends, and a client that refuses to write after it, even if the process slept through its timers.
 */
export async function leadWhileElected(
  { connection, lease: name, candidate, leaseSeconds = 15, log }: Election,
  signal: AbortSignal,
  lead: (client: Client, term: AbortSignal) => Promise<void>,
): Promise<void> {
  const identity = `${candidate}_${randomUUID()}`;
  const duration = leaseSeconds * SECOND;
  const leases = new Client(connection, { timeoutMs: duration / 3 });
  let seen = { version: '', at: 0 };
  let safeUntil = 0;

  /** Another holder's Lease expires by our own clock, counted from when we last saw it change. */
  function isOpen({ metadata, spec }: Lease): boolean {
    if (seen.version !== metadata.resourceVersion)
      seen = { version: metadata.resourceVersion ?? '', at: performance.now() };
    const expired = performance.now() - seen.at > (spec?.leaseDurationSeconds ?? 0) * SECOND;
    return !spec?.holderIdentity || spec.holderIdentity === identity || expired;
  }

  async function claim(): Promise<void> {
    const asked = performance.now();
    const current = await leases.get(Leases, name);
    if (current && !isOpen(current)) {
      safeUntil = 0;
      return;
    }
    const renewTime = microTime(Date.now());
    const takeover = { acquireTime: renewTime, leaseTransitions: (current?.spec?.leaseTransitions ?? -1) + 1 };
    const kept = current?.spec?.holderIdentity === identity ? current.spec : takeover;
    const spec = { ...kept, holderIdentity: identity, leaseDurationSeconds: leaseSeconds, renewTime };
    await (current ? leases.update(Leases, { ...current, spec }) : leases.create(Leases, { metadata: name, spec }));
    safeUntil = asked + (duration * 2) / 3;
  }

  const leading = (): boolean => performance.now() < safeUntil;
  const tryClaim = (): Promise<void> =>
    claim().catch((error: unknown) => log.warn(`Lease ${name.name}: ${messageOf(error)}`));
  const beforeWrite = (): void => {
    if (!leading()) throw new SlipwayError('NotLeader', `this process no longer holds the Lease ${name.name}`);
  };

  while (!signal.aborted) {
    await tryClaim();
    if (!leading()) {
      await pause(duration / 30, signal);
      continue;
    }
    log.info(`leading as ${identity}`);
    await scoped(signal, undefined, async (term) => {
      await lead(new Client(connection, { signal: term, beforeWrite }), term);
      for (;;) {
        await pause(duration / 5, term);
        if (term.aborted || !leading()) return;
        await tryClaim();
      }
    });
    log.info('no longer leading');
  }
  await releaseLease(leases, name, identity).catch((error: unknown) => log.warn(messageOf(error)));
  leases.close();
}

/** Frees a Lease whose holder is known to be gone, so that its successor need not wait for it to expire. */
export async function releaseLease(client: Client, name: ObjectName, holderPrefix: string): Promise<void> {
  const lease = await client.get(Leases, name);
  if (!lease?.spec?.holderIdentity?.startsWith(holderPrefix)) return;
  await client.update(Leases, { ...lease, spec: { ...lease.spec, holderIdentity: '' } });
}
