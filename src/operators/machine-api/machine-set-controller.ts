import type { Machine, MachineSet } from '../../api/machine.ts';
import { controllerOf, keyOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { MachineSets, Nodes } from '../../api/resources.ts';
import { matches } from '../../api/selector.ts';
import type { Controller } from '../../kube/controller.ts';
import { writeStatus } from '../../kube/write-status.ts';
import { SECOND } from '../../system/duration.ts';
import { pause } from '../../system/waiting.ts';
import { machinesOf } from './join-tokens.ts';
import { machinesByNode } from './link.ts';
import { deletionOrder, invalidity, isPartWay, setStatus } from './machine-set-rules.ts';
import { MemberWriter } from './machine-set-writer.ts';

/** A pass makes or removes this many Machines at most, so that it soon sees a change of mind. */
const BATCH = 200;
/** While Machines become Ready one after another, their count is written this often. */
const PROGRESS_PERIOD = SECOND;

/** A Machine that is being deleted is no member, so its replacement starts at once. */
function isMember(set: MachineSet, machine: Machine): boolean {
  const owner = controllerOf(machine);
  if (machine.metadata.deletionTimestamp || (owner ? owner.uid !== set.metadata.uid : invalidity(set) !== undefined))
    return false;
  return matches(set.spec?.selector ?? {}, machine.metadata.labels);
}

/** `machinesSince` is when the kind Machine was defined, if that is known. */
export const machineSetController = (machinesSince = Date.now()): Controller => ({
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

    const writer = new MemberWriter(client, machines, machinesSince);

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

    const reportedAt = new Map<string, number>();

    /** Writes the set's status, and says how long until it must be looked at again, if it must. */
    async function report(key: string, set: MachineSet, members: readonly Machine[]): Promise<number | undefined> {
      const { status, after } = setStatus(set, members, (name) => nodes.get(name), Date.now());
      const early = (reportedAt.get(key) ?? 0) + PROGRESS_PERIOD - Date.now();
      if (early > 0 && isPartWay(set.status, status)) return early;
      if ((await writeStatus(client, sets, set, status)) !== set) reportedAt.set(key, Date.now());
      return after;
    }

    return async (key) => {
      const set = sets.get(key);
      if (!set) {
        reportedAt.delete(key);
        return undefined;
      }
      if (!set.metadata.deletionTimestamp && invalidity(set) === undefined) await scale(set);
      const members = membersOf(set);
      const after = await report(key, set, members);
      // Every Machine's every step lands here; resting in step with their number keeps the cost of each one flat.
      if (members.length === set.spec?.replicas) await pause(machines.size / 4, signal);
      return after === undefined ? undefined : { after };
    };
  },
});
