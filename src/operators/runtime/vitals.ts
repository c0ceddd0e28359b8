import { Registry } from 'prom-client';
import { OPERATOR_LEASE } from '../../api/names.ts';
import type { Cache } from '../../kube/cache.ts';
import type { Environment } from '../../kube/controller.ts';
import { formatDuration, MINUTE } from '../../system/duration.ts';
import { measureCluster } from './cluster-metrics.ts';
import { addGauge, measureControllers, measureProcess, measureRequests, type RunningController } from './metrics.ts';

/** Every wait within a pass has a deadline well short of this. */
const STUCK = 15 * MINUTE;

interface Leadership {
  readonly cache: Cache;
  readonly controllers: RunningController[];
  started: boolean;
}

const nameOf = ({ labels }: RunningController): string => `${labels.operator}/${labels.controller}`;

/** How the operators' process itself is doing: its metrics, and whatever keeps it from being alive or ready. */
export class Vitals {
  readonly registry = new Registry();
  readonly #recordPass = measureControllers(this.registry, () => this.#leadership?.controllers ?? []);
  #leadership: Leadership | undefined;
  #leaseFailure: string | undefined = 'it has not read its Lease from the API server yet';

  constructor() {
    measureProcess(this.registry);
    measureRequests(this.registry);
    measureCluster(this.registry, () => this.#leadership?.cache);
    addGauge(
      this.registry,
      { name: 'leader_election_master_status', help: '1 while this process leads.', labelNames: ['name'] },
      () => [[{ name: OPERATOR_LEASE.name }, this.#leadership ? 1 : 0]],
    );
  }

  readonly claimed = (failure: string | undefined): void => {
    this.#leaseFailure = failure;
  };

  /** Begins a term, and gives the observer of each operator's controllers. */
  lead(cache: Cache, term: AbortSignal): (operator: string) => Environment['observe'] {
    const controllers: RunningController[] = [];
    this.#leadership = { cache, controllers, started: false };
    term.addEventListener('abort', () => (this.#leadership = undefined), { once: true });
    return (operator) => (controller, state) => {
      const labels = { operator, controller };
      controllers.push({ labels, state });
      return (result, seconds) => this.#recordPass(labels, result, seconds);
    };
  }

  /** The term has no more controllers to run. */
  started(): void {
    if (this.#leadership) this.#leadership.started = true;
  }

  /** What only a restart would cure. An API server that is down is no such thing. */
  stuck(): string[] {
    return (this.#leadership?.controllers ?? [])
      .filter(({ state }) => state.busyFor() > STUCK)
      .map((controller) => `${nameOf(controller)}: a pass has been running for over ${formatDuration(STUCK)}`);
  }

  /** Why it is neither working on current data, nor standing by to. */
  unready(): string[] {
    const { controllers = [], started = true } = this.#leadership ?? {};
    const blind = controllers.flatMap((controller) => {
      const why = controller.state.waitingFor() ?? controller.state.brokenWatches()[0];
      return why === undefined ? [] : `${nameOf(controller)}: ${why}`;
    });
    const own = [this.#leaseFailure ?? [], started ? [] : 'it leads, but has not started the operators yet'].flat();
    return [...own, ...blind, ...this.stuck()];
  }
}
