// What the set does next, and how it is doing. Masters are replaced one at a time, and the new one always comes first.
import type { ControlPlaneMachineSet, Machine } from '../../api/machine.ts';
import { roleOf } from '../../api/roles.ts';
import { matches } from '../../api/selector.ts';
import { availability } from '../../health/grace.ts';
import { sameJson } from '../../kube/write-status.ts';
import type { Assessment, Finding } from '../runtime/operator.ts';
import type { ControlPlane, Member } from './masters.ts';

export type Template = NonNullable<
  NonNullable<ControlPlaneMachineSet['spec']>['template']['machines_v1beta1_machine_openshift_io']
>;
export type Step = { readonly create: number } | { readonly delete: Machine } | undefined;

export function templateOf(set: ControlPlaneMachineSet | undefined): Template | undefined {
  return set?.spec?.template.machines_v1beta1_machine_openshift_io;
}

export function isActive(set: ControlPlaneMachineSet | undefined): boolean {
  return set?.spec?.state === 'Active' && !set.metadata.deletionTimestamp;
}

export const isLeaving = ({ machine }: Member): boolean => machine.metadata.deletionTimestamp !== undefined;

function isCurrent({ set }: ControlPlane, member: Member): boolean {
  return !isLeaving(member) && sameJson(member.machine.spec?.providerSpec, templateOf(set)?.spec.providerSpec);
}

/** What stops the set from changing anything. */
function obstacle({ set, places, badSettings }: ControlPlane): Omit<Finding, 'status'> | undefined {
  if (badSettings[0]) return { reason: 'InvalidGracePeriod', message: badSettings.join('; ') };
  if (!set?.spec || !isActive(set)) return undefined;
  const labels = templateOf(set)?.metadata.labels;
  if (roleOf({ metadata: { name: '', labels } }) !== 'master' || !matches(set.spec.selector, labels)) {
    return {
      reason: 'InvalidTemplate',
      message: "The template's labels must give the role master, and match the selector",
    };
  }
  const excess = places.length - (set.spec.replicas ?? 3);
  if (excess > 0) return { reason: 'ExcessIndexes', message: `Observed ${excess} index(es) in excess` };
  if (!places.flat().some(({ ready }) => ready))
    return { reason: 'NoReadyMachines', message: 'No ready control plane machines found' };
  const failed = places
    .flatMap((place) => place.slice(1))
    .find((member) => !isLeaving(member) && member.machine.status?.errorMessage);
  return (
    failed && {
      reason: 'FailedReplacement',
      message: `Replacement ${failed.name} has failed, and must be deleted: ${failed.machine.status?.errorMessage}`,
    }
  );
}

export function nextStep(plane: ControlPlane): Step {
  const { set, places } = plane;
  if (!isActive(set) || obstacle(plane)) return undefined;
  const rolling = set?.spec?.strategy?.type !== 'OnDelete';
  const empty = places.findIndex((place) => place.length === 0);
  if (empty >= 0) return { create: empty };

  const doubled = places.find((place) => place.length > 1);
  if (doubled) {
    const staying = doubled.filter((member) => !isLeaving(member));
    const successor = staying.findLast((member) => member.ready && isCurrent(plane, member));
    // A replacement from a template that has since been withdrawn may never become ready, and is dropped.
    const withdrawn = doubled
      .slice(1)
      .find((member) => !isLeaving(member) && !member.ready && !isCurrent(plane, member));
    const retiring = withdrawn ?? (successor && rolling ? staying.find((member) => member !== successor) : undefined);
    if (retiring) return { delete: retiring.machine };
    // Where neither is current, the older goes, which makes room for one that is.
    const [older, newer] = staying;
    if (rolling && older && newer?.ready && !isCurrent(plane, newer))
      return { delete: (isCurrent(plane, older) && older.ready ? newer : older).machine };
    return staying.length === 0 && doubled.length === 2 ? { create: places.indexOf(doubled) } : undefined;
  }
  const leaving = places.findIndex((place) => place.every(isLeaving));
  if (leaving >= 0) return { create: leaving };
  // An update can wait: it does not begin while any master is down, unless that is the one to be replaced.
  const outdated = places.filter((place) => rolling && !place.some((member) => isCurrent(plane, member)));
  const down = places.filter((place) => !place.some(({ ready }) => ready));
  const next = down.length > 0 ? outdated.find((place) => down.includes(place)) : outdated[0];
  return next && { create: places.indexOf(next) };
}

export interface Standing extends Assessment {
  readonly counts: { replicas: number; readyReplicas: number; updatedReplicas: number; unavailableReplicas: number };
}

export function standingOf(plane: ControlPlane, now: number): Standing {
  const { set, places, grace } = plane;
  const members = places.flat();
  const ready = members.filter((member) => member.ready);
  const { unavailable, message, changesAt } = availability(places, grace, now);
  const counts = {
    replicas: members.length,
    readyReplicas: ready.length,
    updatedReplicas: ready.filter((member) => isCurrent(plane, member)).length,
    unavailableReplicas: unavailable,
  };

  const blocked = obstacle(plane);
  const outdated = places.filter(
    (place) => !place.some((member) => isCurrent(plane, member) && member.record !== undefined),
  ).length;
  const excess = members.length - places.length;
  const moving = [
    {
      status: outdated > 0,
      reason: 'NeedsUpdateReplicas',
      message: `Observed ${outdated} replica(s) in need of update`,
    },
    { status: excess > 0, reason: 'ExcessReplicas', message: `Waiting for ${excess} old replica(s) to be removed` },
  ].find(({ status }) => status && isActive(set));
  return {
    counts,
    available: {
      status: unavailable === 0,
      reason: unavailable === 0 ? 'AllReplicasAvailable' : 'UnavailableReplicas',
      message,
    },
    progressing: blocked
      ? { status: false, reason: 'OperatorDegraded' }
      : (moving ?? { status: false, reason: 'AllReplicasUpdated' }),
    degraded: blocked ? { status: true, ...blocked } : { status: false, reason: 'AsExpected' },
    after: changesAt === undefined ? undefined : changesAt - now,
  };
}
