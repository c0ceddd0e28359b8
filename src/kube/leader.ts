import { randomUUID } from 'node:crypto';
import type { Lease } from '../api/core.ts';
import type { ObjectName } from '../api/meta.ts';
import { Leases } from '../api/resources.ts';
import { SECOND } from '../system/duration.ts';
import { messageOf, SlipwayError } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { pause, scoped } from '../system/waiting.ts';
import { isStatus } from './api-error.ts';
import { Client } from './client.ts';
import { type Connection, sharingSockets } from './connection.ts';

export interface Election {
  readonly connection: Connection;
  readonly lease: ObjectName;
  /** Names the candidate. Its identity is this, an underscore and a random id, as Kubernetes' own are. */
  readonly candidate: string;
  readonly leaseSeconds?: number;
  readonly log: Log;
  /** Hears of each try to take or renew the Lease, and why it failed, if it did. */
  readonly onClaim?: (failure: string | undefined) => void;
}

/** A time during which this process leads. */
export interface Term {
  /** Aborts when the term ends. */
  readonly signal: AbortSignal;
  /** Throws once the Lease may have expired, even if the process slept through its timers. */
  readonly fence: () => void;
  /** A client whose every write passes the fence. `as` gives it another identity. */
  readonly client: (as?: (own: Connection) => Connection) => Client;
}

type Moment = Readonly<Record<'steady' | 'wall', number>>;

const now = (): Moment => ({ steady: performance.now(), wall: Date.now() });

/** The steady clock stands still while the machine is suspended, and the wall clock can be set back. */
function since({ steady, wall }: Moment): number {
  return Math.max(performance.now() - steady, Date.now() - wall);
}

/** A Lease's times have six decimals. */
export function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}

/** Runs `lead` whenever this process holds the Lease, until the signal aborts. The Lease is renewed meanwhile. */
export async function leadWhileElected(
  { connection, lease: name, candidate, leaseSeconds = 15, log, onClaim }: Election,
  signal: AbortSignal,
  lead: (term: Term) => Promise<void>,
): Promise<void> {
  const identity = `${candidate}_${randomUUID()}`;
  const duration = leaseSeconds * SECOND;
  const leases = new Client(connection, { timeoutMs: duration / 3 });
  let lastFailure: string | undefined;
  let seen = { version: '', at: 0 };
  /** When the last claim that succeeded was asked for. */
  let held: Moment | undefined;

  /** Another holder's Lease expires by our own clock, counted from when we last saw it change. */
  function isOpen({ metadata, spec }: Lease): boolean {
    if (seen.version !== metadata.resourceVersion)
      seen = { version: metadata.resourceVersion ?? '', at: performance.now() };
    const expired = performance.now() - seen.at > (spec?.leaseDurationSeconds ?? 0) * SECOND;
    return !spec?.holderIdentity || spec.holderIdentity === identity || expired;
  }

  async function claim(): Promise<void> {
    const asked = now();
    const current = await leases.get(Leases, name);
    if (current && !isOpen(current)) {
      held = undefined;
      return;
    }
    const renewTime = microTime(Date.now());
    const takeover = { acquireTime: renewTime, leaseTransitions: (current?.spec?.leaseTransitions ?? -1) + 1 };
    const kept = current?.spec?.holderIdentity === identity ? current.spec : takeover;
    const spec = { ...kept, holderIdentity: identity, leaseDurationSeconds: leaseSeconds, renewTime };
    await (current ? leases.update(Leases, { ...current, spec }) : leases.create(Leases, { metadata: name, spec }));
    held = asked;
  }

  const leading = (): boolean => held !== undefined && since(held) < (duration * 2) / 3;

  async function tryClaim(): Promise<void> {
    const failure = await claim().then(
      () => undefined,
      // A conflict is an answer: another candidate was quicker.
      (error: unknown) => (isStatus(error, 409) ? undefined : `Lease ${name.name}: ${messageOf(error)}`),
    );
    if (failure !== undefined && failure !== lastFailure) log.warn(failure);
    lastFailure = failure;
    onClaim?.(failure);
  }

  async function renew(term: AbortSignal): Promise<void> {
    for (;;) {
      await pause(duration / (lastFailure === undefined ? 5 : 30), term);
      if (term.aborted || !leading()) return;
      await tryClaim();
      if (!leading()) return;
    }
  }

  async function serve(term: AbortSignal, end: () => void): Promise<void> {
    const shared = sharingSockets(connection);
    const fence = (): void => {
      if (!leading()) end();
      if (term.aborted) throw new SlipwayError('NotLeader', `this process no longer holds the Lease ${name.name}`);
    };
    const client: Term['client'] = (as) => new Client(as?.(shared) ?? shared, { signal: term, beforeWrite: fence });
    const leadership = lead({ signal: term, fence, client }).catch((error: unknown) => {
      if (!term.aborted) throw error;
    });
    await Promise.all([leadership, renew(term).finally(end)]);
  }

  while (!signal.aborted) {
    await tryClaim();
    if (!leading()) {
      await pause(duration / 30, signal);
      continue;
    }
    log.info(`leading as ${identity}`);
    await scoped(signal, undefined, serve);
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
