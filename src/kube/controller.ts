import { type KubeObject, keyOf } from '../api/meta.ts';
import { SECOND } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import type { Log } from '../system/log.ts';
import { backoff } from '../system/waiting.ts';
import { isStatus } from './api-error.ts';
import type { Cache } from './cache.ts';
import type { Client } from './client.ts';
import type { Informer } from './informer.ts';
import type { Permit } from './permits.ts';
import { WorkQueue } from './work-queue.ts';

/** Done until something changes, or to be run again after a delay. To fail, throw. */
export type Outcome = undefined | { readonly after: number };
export type Reconcile = (key: string) => Promise<Outcome>;
export type PassResult = 'success' | 'requeue_after' | 'error';

export interface Environment {
  readonly client: Client;
  readonly cache: Cache;
  readonly log: Log;
  readonly signal: AbortSignal;
  /** Under a leader, it throws once the Lease may be lost. Call it before any change that the client does not make. */
  readonly fence?: () => void;
  /** Hears of each controller that starts, and gives the function that hears of its passes. */
  readonly observe?: (name: string, state: ControllerState) => (result: PassResult, seconds: number) => void;
}

export interface Context extends Environment {
  /**
   * Reconciles the keys that `keysOf` names for the old and the new state of each changed object (by default, its own).
   * The controller starts once every informer that it watches has listed, and its client may read them all.
   */
  readonly watch: <T extends KubeObject>(
    informer: Informer<T>,
    keysOf?: (object: T) => readonly string[],
  ) => Informer<T>;
  readonly enqueue: (key: string) => void;
}

export interface Controller {
  /** In CamelCase: it prefixes the controller's conditions. */
  readonly name: string;
  readonly concurrency?: number;
  /** Declares what the controller watches, and gives its reconcile function. */
  readonly setup: (context: Context) => Reconcile;
}

export interface ControllerState {
  /** Why the controller has not started, if it has not. */
  readonly waitingFor: () => string | undefined;
  /** Why what it reads may be stale, for each watch that is broken or refused. */
  readonly brokenWatches: () => string[];
  /** The last error of each key whose last pass failed, and of each watch that is broken. */
  readonly errors: () => string[];
  /** How many keys wait for a pass. */
  readonly depth: () => number;
  /** For how many milliseconds its oldest pass has been running. */
  readonly busyFor: () => number;
}

/** A conflict, or an object that has gone, only means that the cache was behind, unless it goes on. */
const QUIET_CONFLICTS = 5;

/** Runs a controller until the signal aborts. Retries and logging happen here and nowhere else. */
export function runController(
  controller: Controller,
  environment: Environment,
  onState: () => void = () => undefined,
): ControllerState {
  const { client, log, signal } = environment;
  const cache = environment.cache.through(client);
  const informers: Pick<Informer<KubeObject>, 'synced' | 'error' | 'resource'>[] = [];
  const failures = new Map<string, { count: number; message?: string }>();
  /** When each running pass began, oldest first. */
  const running = new Map<string, number>();

  async function attempt(key: string): Promise<PassResult> {
    try {
      const outcome = await reconcile(key);
      if (outcome) queue.addAfter(key, outcome.after);
      if (failures.delete(key)) onState();
      return outcome ? 'requeue_after' : 'success';
    } catch (error) {
      if (!signal.aborted) retry(key, error);
      return 'error';
    }
  }

  function retry(key: string, error: unknown): void {
    const count = (failures.get(key)?.count ?? 0) + 1;
    const message = isStatus(error, 404, 409) && count <= QUIET_CONFLICTS ? undefined : `${key}: ${messageOf(error)}`;
    if (message && message !== failures.get(key)?.message) log.warn(`${controller.name} ${message}`);
    failures.set(key, { count, message });
    queue.addAfter(key, backoff(count, 20, 10 * SECOND));
    onState();
  }

  async function pass(key: string): Promise<void> {
    const began = performance.now();
    running.set(key, began);
    const result = await attempt(key);
    running.delete(key);
    if (!signal.aborted) record?.(result, (performance.now() - began) / SECOND);
  }

  const queue = new WorkQueue(controller.concurrency ?? 1, pass);
  const reconcile = controller.setup({
    ...environment,
    cache,
    enqueue: queue.add,
    watch: (informer, keysOf = (object) => [keyOf(object.metadata)]) => {
      informers.push(informer);
      informer.subscribe((after, before) => {
        for (const object of [before, after]) if (object) keysOf(object).forEach(queue.add);
      });
      return informer;
    },
  });

  const describe = ({ resource, error }: Pick<Permit, 'resource' | 'error'>): string =>
    `cannot watch ${resource.plural}: ${error === undefined ? 'no answer yet' : messageOf(error)}`;
  const brokenWatches = (): string[] =>
    [...cache.withheld(), ...informers].filter(({ error }) => error !== undefined).map(describe);
  const state: ControllerState = {
    waitingFor: () => [...cache.withheld(), ...informers.filter(({ synced }) => !synced)].map(describe)[0],
    brokenWatches,
    errors: () => [...brokenWatches(), ...[...failures.values()].flatMap(({ message }) => message ?? [])],
    depth: () => queue.depth,
    busyFor: () => {
      const [oldest] = running.values();
      return oldest === undefined ? 0 : performance.now() - oldest;
    },
  };
  const record = environment.observe?.(controller.name, state);
  const update = (): void => {
    if (state.waitingFor() === undefined) queue.open();
    onState();
  };
  cache.onState(update);
  queueMicrotask(update);
  if (signal.aborted) queue.close();
  signal.addEventListener('abort', () => queue.close(), { once: true });
  return state;
}
