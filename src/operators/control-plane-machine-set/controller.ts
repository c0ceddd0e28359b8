import { setConditions, statusOf } from '../../api/conditions.ts';
import type { ControlPlaneMachineSet, Machine } from '../../api/machine.ts';
import { MACHINE_FINALIZER } from '../../api/machine-state.ts';
import { ownedBy } from '../../api/meta.ts';
import { Label } from '../../api/names.ts';
import { ControlPlaneMachineSets, Machines } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import { sameJson, writeStatus } from '../../kube/write-status.ts';
import { randomText } from '../../system/random.ts';
import { machinesOf } from '../machine-api/join-tokens.ts';
import { type Member, SET, UNREADY_SINCE, watchControlPlane } from './masters.ts';
import { isActive, isLeaving, nextStep, type Standing, standingOf, templateOf } from './rollout.ts';

const FINALIZER = 'controlplanemachineset.machine.openshift.io';
const HOOK = { name: 'ControlPlaneReplacement', owner: 'clusteroperator/control-plane-machine-set' };

function newMaster(set: ControlPlaneMachineSet, index: number): Machine {
  const { metadata, spec } = templateOf(set) ?? {};
  const prefix = set.spec?.machineNamePrefix ?? `${metadata?.labels?.[Label.cluster]}-master`;
  const name = `${prefix}-${randomText(5)}-${index}`;
  return {
    metadata: {
      ...metadata,
      namespace: SET.namespace,
      name,
      ownerReferences: [ownedBy(ControlPlaneMachineSets, set)],
      finalizers: [MACHINE_FINALIZER],
    },
    spec,
  };
}

/** A deleted master that works keeps working until its replacement does. */
function needsHook(set: ControlPlaneMachineSet | undefined, member: Member, place: readonly Member[]): boolean {
  if (!isLeaving(member)) return isActive(set);
  const held = member.machine.spec?.lifecycleHooks?.preDrain?.some(({ name }) => name === HOOK.name) ?? false;
  return held && member.ready && !place.some((other) => other.ready && !isLeaving(other));
}

/** The patch that gives a master its owner, its hook and its record of readiness, if it lacks any. */
function upkeep(set: ControlPlaneMachineSet | undefined, member: Member, place: readonly Member[]): object | undefined {
  const { metadata, spec } = member.machine;
  const others = (metadata.ownerReferences ?? []).filter(({ kind }) => kind !== ControlPlaneMachineSets.kind);
  const owners =
    set && isActive(set) && !others.some(({ controller }) => controller)
      ? [...others, ownedBy(ControlPlaneMachineSets, set)]
      : others;
  const present = spec?.lifecycleHooks?.preDrain ?? [];
  const foreign = present.filter(({ name }) => name !== HOOK.name);
  const hooks = needsHook(set, member, place) ? [...foreign, HOOK] : foreign;
  if (
    hooks.length === present.length &&
    sameJson(owners, metadata.ownerReferences ?? []) &&
    member.record === metadata.annotations?.[UNREADY_SINCE]
  )
    return undefined;
  return {
    metadata: {
      resourceVersion: metadata.resourceVersion,
      ownerReferences: owners,
      annotations: { [UNREADY_SINCE]: member.record },
    },
    spec: { lifecycleHooks: { preDrain: hooks } },
  };
}

function statusFor(
  set: ControlPlaneMachineSet,
  { counts, available, progressing, degraded }: Standing,
): ControlPlaneMachineSet['status'] {
  const findings = Object.entries({ Available: available, Progressing: progressing, Degraded: degraded });
  const conditions = findings.map(([type, { status, reason, message = '' }]) => ({
    type,
    status: statusOf(status),
    reason,
    message,
  }));
  return {
    ...counts,
    observedGeneration: set.metadata.generation,
    conditions: setConditions(set.status?.conditions, conditions, Date.now()),
  };
}

export const controlPlaneMachineSetController: Controller = {
  name: 'ControlPlaneMachineSet',
  setup: (context) => {
    const { client, cache } = context;
    const read = watchControlPlane(context);
    const machines = machinesOf(cache);
    const sets = cache.one(ControlPlaneMachineSets, SET);

    /** The finalizer lets the masters be disowned before the set goes, so that they are not collected with it. */
    async function hold(set: ControlPlaneMachineSet): Promise<ControlPlaneMachineSet> {
      const { finalizers = [], resourceVersion } = set.metadata;
      if (finalizers.includes(FINALIZER) === isActive(set)) return set;
      const next = isActive(set) ? [...finalizers, FINALIZER] : finalizers.filter((name) => name !== FINALIZER);
      return sets.assume(
        await client.patch(ControlPlaneMachineSets, SET, { metadata: { finalizers: next, resourceVersion } }),
      );
    }

    /** A master is too dear to make or delete on the word of a cache, so the step is decided again from the server's list. */
    async function act(set: ControlPlaneMachineSet): Promise<void> {
      const { items } = await client.list(Machines, {
        namespace: SET.namespace,
        labelSelector: `${Label.machineRole}=master`,
      });
      const step = nextStep(read(items));
      if (!step) return;
      const written = await ('create' in step
        ? client.createAtOnce(Machines, newMaster(set, step.create))
        : client.delete(Machines, step.delete.metadata));
      if (written) machines.assume(written);
    }

    return async () => {
      const plane = read();
      const set = plane.set && isActive(plane.set) ? await hold(plane.set) : plane.set;
      for (const place of plane.places) {
        for (const member of place) {
          const patch = upkeep(set, member, place);
          if (patch) machines.assume(await client.patch(Machines, member.machine.metadata, patch));
        }
      }
      const standing = standingOf(plane, Date.now());
      if (set?.metadata.deletionTimestamp) await hold(set);
      else if (set) await writeStatus(client, sets, set, statusFor(set, standing));
      if (set && nextStep(plane)) await act(set);

      const waits = plane.places.flat().map(({ recordChangesAt = Infinity }) => recordChangesAt - Date.now());
      const after = Math.min(standing.after ?? Infinity, ...waits);
      return after < Infinity ? { after } : undefined;
    };
  },
};
