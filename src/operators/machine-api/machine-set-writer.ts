import pMap from 'p-map';
import type { Machine, MachineSet } from '../../api/machine.ts';
import { MACHINE_FINALIZER } from '../../api/machine-state.ts';
import { ownedBy } from '../../api/meta.ts';
import { Machines, MachineSets } from '../../api/resources.ts';
import type { Client } from '../../kube/client.ts';
import type { Informer } from '../../kube/informer.ts';
import { SECOND } from '../../system/duration.ts';
import { randomText } from '../../system/random.ts';

const IN_FLIGHT = { concurrency: 16 };
const NEW_KIND = 6 * SECOND;

/** The finalizer is there from the start, which saves a write and leaves no moment in which an instance could leak. */
function newMachine(set: MachineSet, name: string | undefined): Machine {
  const { metadata: { labels, annotations } = {}, spec } = set.spec?.template ?? {};
  const generateName = `${set.metadata.name}-`;
  return {
    metadata: {
      name: name ?? generateName.slice(0, 58) + randomText(5),
      generateName,
      namespace: set.metadata.namespace,
      labels,
      annotations,
      ownerReferences: [ownedBy(MachineSets, set)],
      finalizers: [MACHINE_FINALIZER],
    },
    spec,
  };
}

/**
 * Makes, adopts and removes the Machines of sets, and keeps the cache in step with each write. A write that seems to
 * have failed may have happened, and counting without it would make or remove one Machine too many.
 */
export class MemberWriter {
  readonly #client: Client;
  readonly #kindSince: number;
  readonly #machines: Informer<Machine>;
  /** By the set's name: the Machines whose last write failed. */
  readonly #doubts = new Map<string, readonly Machine[]>();

  constructor(client: Client, machines: Informer<Machine>, kindSince: number) {
    this.#kindSince = kindSince;
    this.#client = client;
    this.#machines = machines;
  }

  /** Asks the server what became of the set's failed writes, and gives the names of the Machines that were not made. */
  async resolveDoubts({ metadata: { name: set } }: MachineSet): Promise<string[]> {
    const lookUp = async ({ metadata }: Machine): Promise<string[]> => {
      const found = await this.#client.get(Machines, metadata);
      if (found) this.#machines.assume(found);
      return found || metadata.uid ? [] : [metadata.name];
    };
    const unused = await pMap(this.#doubts.get(set) ?? [], lookUp, IN_FLIGHT);
    this.#doubts.delete(set);
    return unused.flat();
  }

  /** `unusedNames` go first: should a write that was given up on arrive after all, the server takes only one of the two. */
  create(set: MachineSet, count: number, unusedNames: readonly string[]): Promise<void> {
    const machines = Array.from({ length: count }, (_, index) => newMachine(set, unusedNames[index]));
    // A plain create is cheaper, but is held back while the kind is new.
    const method = Date.now() - this.#kindSince > NEW_KIND ? 'create' : 'createAtOnce';
    return this.#writeEach(set, machines, (machine) => this.#client[method](Machines, machine));
  }

  adopt(set: MachineSet, orphans: readonly Machine[]): Promise<void> {
    return this.#writeEach(set, orphans, ({ metadata }) => {
      const ownerReferences = [...(metadata.ownerReferences ?? []), ownedBy(MachineSets, set)];
      const { resourceVersion } = metadata;
      return this.#client.patch(Machines, metadata, { metadata: { ownerReferences, resourceVersion } });
    });
  }

  remove(set: MachineSet, machines: readonly Machine[]): Promise<void> {
    return this.#writeEach(set, machines, ({ metadata }) => this.#client.delete(Machines, metadata));
  }

  /** Every write has ended before the first error is thrown, so that the next pass counts them all. */
  async #writeEach(
    set: MachineSet,
    machines: readonly Machine[],
    write: (machine: Machine) => Promise<Machine | undefined>,
  ): Promise<void> {
    const failures = new Map<Machine, unknown>();
    const attempt = async (machine: Machine): Promise<void> => {
      const written = await write(machine).catch((error: unknown) => void failures.set(machine, error));
      if (written) this.#machines.assume(written);
    };
    await pMap(machines, attempt, IN_FLIGHT);
    if (failures.size === 0) return;
    this.#doubts.set(set.metadata.name, [...failures.keys()]);
    throw [...failures.values()][0];
  }
}
