import pMap from 'p-map';
import type { Machine, MachineSet } from '../../api/machine.ts';
import { MACHINE_FINALIZER } from '../../api/machine-state.ts';
import { controllerOf, keyOf, ownedBy } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { Machines, MachineSets, Nodes } from '../../api/resources.ts';
import { matches } from '../../api/selector.ts';
import type { Controller } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import { randomText } from '../../system/random.ts';
import { pause } from '../../system/waiting.ts';
import { machinesOf } from './join-tokens.ts';
import { machinesByNode } from './link.ts';
import { deletionOrder, invalidity, setStatus } from './machine-set-rules.ts';

/** Every write of a pass has ended before the pass fails, so that the next one counts them all. */
const WRITES = { concurrency: 16, stopOnError: false };
/** A pass makes or removes this many Machines at most, so that it soon sees a change of mind. */
const BATCH = 200;

/** The finalizer is there from the start, which saves a write and leaves no moment in which an instance could leak. */
function newMachine(set: MachineSet): Machine {
  const { name, namespace } = set.metadata;
  const { metadata: { labels, annotations } = {}, spec } = set.spec?.template ?? {};
  const generateName = `${name}-`;
  const identity = { name: generateName.slice(0, 58) + randomText(5), generateName, namespace };
  return {
    metadata: {
      ...identity,
      labels,
      annotations,
      ownerReferences: [ownedBy(MachineSets, set)],
      finalizers: [MACHINE_FINALIZER],
    },
    spec,
  };
}

/** A Machine that is being deleted is no member, so its replacement starts at once. */
function isMember(set: MachineSet, machine: Machine): boolean {
  const owner = controllerOf(machine);
  if (machine.metadata.deletionTimestamp || (owner ? owner.uid !== set.metadata.uid : invalidity(set) !== undefined))
    return false;
  return matches(set.spec?.selector ?? {}, machine.metadata.labels);
}

export const machineSetController: Controller = {
  name: 'MachineSet',
  concurrency: 4,
  setup: ({ client, cache, watch, signal }) => {
    const sets = watch(cache.informer(MachineSets, { namespace: MACHINE_NAMESPACE }));
    const setsOf = (machine: Machine): string[] => {
      const owner = controllerOf(machine);
      const names = owner ? [owner.name] : sets.list().map(({ metadata }) => metadata.name);
      return names.map((name) => keyOf({ namespace: MACHINE_NAMESPACE, name }));
    };
    const machines = watch(machinesOf(cache), setsOf);
    const nodes = watch(cache.informer(Nodes), ({ metadata }) =>
      machines.find(machinesByNode, metadata.name).flatMap(setsOf),
    );
    const membersOf = (set: MachineSet): Machine[] => machines.list().filter((machine) => isMember(set, machine));

    async function adopt(set: MachineSet, { metadata }: Machine): Promise<void> {
      const ownerReferences = [...(metadata.ownerReferences ?? []), ownedBy(MachineSets, set)];
      machines.assume(
        await client.patch(Machines, metadata, {
          metadata: { ownerReferences, resourceVersion: metadata.resourceVersion },
        }),
      );
    }

    async function remove({ metadata }: Machine): Promise<void> {
      const held = await client.delete(Machines, metadata);
      if (held) machines.assume(held);
    }

    async function scale(set: MachineSet): Promise<void> {
      const members = membersOf(set);
      await pMap(
        members.filter((machine) => !controllerOf(machine)),
        (machine) => adopt(set, machine),
        WRITES,
      );
      const missing = (set.spec?.replicas ?? 1) - members.length;
      const count = Math.min(Math.abs(missing), BATCH);
      if (missing < 0) await pMap(deletionOrder(members, set.spec?.deletePolicy).slice(0, count), remove, WRITES);
      else
        await pMap(
          Array.from({ length: count }, () => newMachine(set)),
          async (machine) => machines.assume(await client.createAtOnce(Machines, machine)),
          WRITES,
        );
    }

    return async (key) => {
      const set = sets.get(key);
      if (!set) return undefined;
      if (!set.metadata.deletionTimestamp && invalidity(set) === undefined) await scale(set);
      const members = membersOf(set);
      const { status, after } = setStatus(set, members, (name) => nodes.get(name), Date.now());
      await writeStatus(client, sets, set, status);
      // Every Machine's every step lands here; resting in step with the set's size keeps the cost of each one flat.
      if (members.length === set.spec?.replicas) await pause(members.length / 10, signal);
      return after === undefined ? undefined : { after };
    };
  },
};
