import type { BareMetalHost } from '../../../api/baremetal.ts';
import { HostState, isIn } from '../../../api/host-state.ts';
import type { Machine } from '../../../api/machine.ts';
import { ownedBy } from '../../../api/meta.ts';
import { BareMetalHosts, Machines, Secrets } from '../../../api/resources.ts';
import { roleOf } from '../../../api/roles.ts';
import { type LabelSelector, matches } from '../../../api/selector.ts';
import type { Client } from '../../../kube/client.ts';
import { LocalProvider } from '../../local/provider.ts';
import { readSpec } from '../../local/spec.ts';
import type { PlatformStore, Records } from '../../local/store.ts';
import type { Instance, Provider } from '../../provider.ts';
import { HOST_OF_MACHINE, HostClaims, isAssigned, onItsWay, WAITING_FOR_HOST, type Wish } from '../claims.ts';
import { bmcSecret, hostManifest } from '../manifests.ts';
import { type Hold, holdsIn, SIMULATED_IMAGE, simulatedHost } from './hosts.ts';

const FAULT = 'inspection-hangs';

const hasHadHost = ({ metadata }: Machine): boolean => HOST_OF_MACHINE in (metadata.annotations ?? {});

/**
 * The local provider, with some of its Machines on simulated hosts. One with a `hostSelector` claims a host as on bare
 * metal. One that the fault `inspection-hangs` concerns is given a host of its own name, which goes when it does.
 */
export class HostedLocalProvider implements Provider {
  readonly #local: LocalProvider;
  readonly #store: PlatformStore;
  readonly #client: Client;
  readonly #claims: HostClaims;
  readonly #holds: Records<Hold>;
  /** By pool, the hosts that have used up its counted fault. */
  readonly #counted = new Map<string, Set<string>>();

  private constructor(local: LocalProvider, store: PlatformStore, client: Client) {
    this.#local = local;
    this.#store = store;
    this.#client = client;
    this.#claims = new HostClaims(client);
    this.#holds = holdsIn(store);
  }

  static async open(store: PlatformStore, client: Client): Promise<HostedLocalProvider> {
    const provider = new HostedLocalProvider(await LocalProvider.open(store), store, client);
    for (const name of await provider.#holds.names()) {
      const { pool } = (await provider.#holds.get(name)) ?? {};
      if (pool) provider.#countedIn(pool).add(name);
    }
    return provider;
  }

  async find(machine: Machine): Promise<Instance | undefined> {
    const instance = await this.#local.find(machine);
    if (!instance || !(hasHadHost(machine) || machine.spec?.providerSpec?.value?.hostSelector)) return instance;
    const host = await this.#claims.hostOf(machine);
    if (!hasHadHost(machine) || (host && isAssigned(host) && !host.metadata.deletionTimestamp)) return instance;
    // Its host has been erased or removed under it.
    await this.#local.delete(machine);
    return undefined;
  }

  async create(machine: Machine, joinToken: () => Promise<string>): Promise<Instance> {
    const selects = (await this.#local.find(machine)) ? undefined : await this.#selection(machine);
    if (!selects) return this.#local.create(machine, joinToken);
    const host = await this.#claims.claim(machine, { selects, image: SIMULATED_IMAGE });
    if (!host) return WAITING_FOR_HOST;
    const isBooting = isIn(host, HostState.provisioned) && host.status?.poweredOn;
    return isBooting ? this.#local.create(machine, joinToken, host.metadata.name) : onItsWay(host);
  }

  async delete(machine: Machine): Promise<boolean> {
    if (!(await this.#local.delete(machine))) return false;
    const { hostSelector, fault } = machine.spec?.providerSpec?.value ?? {};
    const mayHaveHost = hasHadHost(machine) || hostSelector || fault === FAULT || (await this.#faultCount(machine)) > 0;
    if (!mayHaveHost) return true;
    if (!(await this.#claims.release(machine))) return false;
    const own = await this.#client.get(BareMetalHosts, machine.metadata);
    if (own?.metadata.ownerReferences?.some(({ uid }) => uid === machine.metadata.uid))
      await this.#client.delete(BareMetalHosts, own.metadata);
    return true;
  }

  watch(listener: (machine: string) => void, signal: AbortSignal): void {
    this.#local.watch(listener, signal);
    this.#claims.watch(listener, signal);
  }

  /** The hosts that the Machine may stand on, if it needs one. */
  async #selection(machine: Machine): Promise<Wish['selects'] | undefined> {
    const { hostSelector, fault } = readSpec(machine);
    const count = await this.#faultCount(machine);
    if (fault === FAULT || count > 0) {
      await this.#makeHost(machine, fault === FAULT ? Infinity : count);
      return ({ metadata }) => metadata.name === machine.metadata.name;
    }
    return hostSelector && ((host) => isSelected(host, hostSelector));
  }

  /** How many machines of this one's pool the config has held. */
  async #faultCount(machine: Machine): Promise<number> {
    const { faults } = await this.#store.settings();
    const own = faults.filter(({ kind, pool }) => kind === FAULT && pool === roleOf(machine));
    return own.reduce((sum, { count = Infinity }) => sum + count, 0);
  }

  #countedIn(pool: string): Set<string> {
    const counted = this.#counted.get(pool) ?? new Set();
    this.#counted.set(pool, counted);
    return counted;
  }

  /** A counted fault goes to the first machines of its pool and is then spent, so that their replacements work. */
  async #makeHost(machine: Machine, count: number): Promise<void> {
    const { name } = machine.metadata;
    if (await this.#client.get(BareMetalHosts, machine.metadata)) return;
    const pool = count === Infinity ? undefined : roleOf(machine);
    const counted = pool === undefined ? undefined : this.#countedIn(pool);
    if (counted && counted.size < count) counted.add(name);
    if (!counted || counted.has(name)) await this.#holds.set(name, { pool, released: false });

    const entry = simulatedHost(name, roleOf(machine));
    const ownerReferences = [{ ...ownedBy(Machines, machine), blockOwnerDeletion: false }];
    const [secret, host] = [bmcSecret(entry), hostManifest(entry)];
    await this.#client.apply(Secrets, { ...secret, metadata: { ...secret.metadata, ownerReferences } });
    this.#claims.assume(
      await this.#client.apply(BareMetalHosts, { ...host, metadata: { ...host.metadata, ownerReferences } }),
    );
  }
}

/** A host that was made for one Machine is no other's to take. */
function isSelected({ metadata }: BareMetalHost, selector: LabelSelector): boolean {
  return !metadata.ownerReferences?.some(({ kind }) => kind === Machines.kind) && matches(selector, metadata.labels);
}
