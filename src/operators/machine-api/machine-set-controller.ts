import type { Machine, MachineSet } from '../../api/machine.ts';
import { controllerOf, keyOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { MachineSets, Nodes } from '../../api/resources.ts';
import { matches } from '../../api/selector.ts';
import type { Controller } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import { pause } from '../../system/waiting.ts';
import { machinesOf } from './join-tokens.ts';
import { machinesByNode } from './link.ts';
import { deletionOrder, invalidity, setStatus } from './machine-set-rules.ts';
import { MemberWriter } from './machine-set-writer.ts';

/** A pass makes or removes this many Machines at most, so that it soon sees a change of mind. */
const BATCH = 200;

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

    const writer = new MemberWriter(client, machines);

    async function scale(set: MachineSet): Promise<void> {
      const unusedNames = await writer.resolveDoubts(set);
      const members = membersOf(set);
      await writer.adopt(
        set,
        members.filter((machine) => !controllerOf(machine)),
      );
      const missing = (set.spec?.replicas ?? 1) - members.length;
      const count = Math.min(Math.abs(missing), BATCH);
      if (missing < 0) await writer.remove(set, deletionOrder(members, set.spec?.deletePolicy).slice(0, count));
      else await writer.create(set, count, unusedNames);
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
