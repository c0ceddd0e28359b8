import { isDeepStrictEqual } from 'node:util';
import type { Machine } from '../../api/machine.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { pause } from '../../system/waiting.ts';
import type { ProviderContext } from '../cloud/context.ts';
import type { Instance, Provider } from '../provider.ts';
import { ServerChanges } from './changes.ts';
import type { Credentials } from './credentials.ts';
import { CloudError } from './http.ts';
import { serverIdIn } from './instance.ts';
import { machineOf } from './ownership.ts';
import { MachineServers } from './servers.ts';
import { Session } from './session.ts';
import { readCredentials, readSite, requireProject, type Site } from './site.ts';

const POLL = 2 * SECOND;
/** Some changes, such as a new floating IP, do not count as changes to Nova. */
const RESYNC = 10 * MINUTE;
/** While changes cannot be listed, and for a new server, which leaves no trace if it is deleted early. */
const RECHECK = 30 * SECOND;
/** For how long the cloud may still act on a request whose answer was lost. */
const IN_FLIGHT = MINUTE;

interface Sighting {
  readonly at: number;
  /** The Machine's, when it was asked for. */
  readonly providerID?: string;
  /** Kept for as long as the list of changes vouches for it. */
  instance?: Instance;
}

/** Machines are reconciled far more often than servers change, so at rest it only asks what has changed. */
class OpenStackProvider implements Provider {
  readonly #context: ProviderContext;
  readonly #sightings = new Map<string, Sighting>();
  /** By Machine, the failure after which it is not known whether something was made. */
  readonly #doubts = new Map<string, { error: CloudError; until: number }>();
  #isFollowing = false;
  #connection: { credentials: Credentials; session: Session } | undefined;
  #site: Site | undefined;

  constructor(context: ProviderContext) {
    this.#context = context;
  }

  async #connect(): Promise<{ session: Session; servers: MachineServers }> {
    const { client } = this.#context;
    const site = (this.#site ??= await readSite(client));
    const credentials = await readCredentials(client);
    if (!this.#connection || !isDeepStrictEqual(credentials, this.#connection.credentials))
      this.#connection = { credentials, session: new Session(credentials) };
    const { session } = this.#connection;
    requireProject(site, await session.login());
    return { session, servers: new MachineServers(session, site) };
  }

  async find(machine: Machine): Promise<Instance | undefined> {
    const [{ name }, providerID] = [machine.metadata, machine.spec?.providerID];
    const last = this.#sightings.get(name);
    if (this.#isFollowing && last?.instance && last.providerID === providerID) return last.instance;
    // A change that comes while the cloud is asked replaces this entry, so a stale answer is never kept.
    const sighting: Sighting = { providerID, at: Date.now() };
    this.#sightings.set(name, sighting);
    const instance = await (await this.#connect()).servers.find(machine);
    if (providerID !== undefined) sighting.instance = instance;
    return instance;
  }

  async create(machine: Machine, joinToken: () => Promise<string>): Promise<Instance> {
    const { name } = machine.metadata;
    this.#forget(name, machine.spec?.providerID);
    const doubt = this.#doubts.get(name);
    if (doubt && Date.now() < doubt.until) return (await this.find(machine)) ?? Promise.reject(doubt.error);
    const { servers } = await this.#connect();
    try {
      return await servers.create(machine, async () => this.#context.userData(name, await joinToken()));
    } catch (error) {
      if (error instanceof CloudError && error.mayHaveMade)
        this.#doubts.set(name, { error, until: Date.now() + IN_FLIGHT });
      throw error;
    }
  }

  async delete(machine: Machine): Promise<boolean> {
    const { name } = machine.metadata;
    this.#forget(name, machine.spec?.providerID);
    const isGone = await (await this.#connect()).servers.delete(machine);
    const mayYetAppear = machine.spec?.providerID === undefined && Date.now() < (this.#doubts.get(name)?.until ?? 0);
    if (!isGone || mayYetAppear) return false;
    this.#sightings.delete(name);
    this.#doubts.delete(name);
    return true;
  }

  watch(listener: (machine: string) => void, signal: AbortSignal): void {
    void this.#follow(listener, signal);
  }

  #forget(name: string, providerID = this.#sightings.get(name)?.providerID): void {
    this.#sightings.set(name, { providerID, at: Date.now() });
  }

  /** The Machines whose servers have changed. A deleted server has lost its metadata, and may have been renamed. */
  async #changed(changes: ServerChanges): Promise<string[]> {
    const servers = await changes.next((await this.#connect()).session);
    if (servers.length === 0) return [];
    const known = new Map([...this.#sightings].map(([name, { providerID }]) => [serverIdIn(providerID), name]));
    return servers
      .map((server) => known.get(server.id) ?? machineOf(server))
      .filter((name) => this.#sightings.has(name));
  }

  /** The Machines that have gone long enough on an answer, which no change may come to correct. */
  #overdue(): string[] {
    const isOverdue = ({ at, instance }: Sighting): boolean =>
      Date.now() - at > (this.#isFollowing && instance?.state !== 'starting' ? RESYNC : RECHECK);
    return [...this.#sightings].flatMap(([name, sighting]) => (isOverdue(sighting) ? name : []));
  }

  async #follow(listener: (machine: string) => void, signal: AbortSignal): Promise<void> {
    const changes = new ServerChanges();
    this.#isFollowing = true;
    for (await pause(POLL, signal); !signal.aborted; await pause(POLL, signal)) {
      // An error is not lost here: each Machine is then looked up, and gets it in a condition.
      const changed = await this.#changed(changes).catch(() => undefined);
      const hasTurned = this.#isFollowing !== (changed !== undefined);
      this.#isFollowing = changed !== undefined;
      for (const name of hasTurned ? [...this.#sightings.keys()] : [...(changed ?? []), ...this.#overdue()]) {
        this.#forget(name);
        listener(name);
      }
    }
    this.#isFollowing = false;
  }
}

export function openStackProvider(context: ProviderContext): Provider {
  return new OpenStackProvider(context);
}
