// What is known of each master: its Machine, its Node, and the record of its readiness that the grace period needs.
import { findCondition } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import type { ControlPlaneMachineSet, Machine } from '../../api/machine.ts';
import { keyOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { ControlPlaneMachineSets, Nodes } from '../../api/resources.ts';
import { isMasterNode, roleOf } from '../../api/roles.ts';
import { matches } from '../../api/selector.ts';
import { GRACE, type Grace, type Master, troubleStart } from '../../health/grace.ts';
import type { Context } from '../../kube/controller.ts';
import { parseDuration, timestamp } from '../../system/duration.ts';
import { machinesOf } from '../machine-api/join-tokens.ts';

export const SET = { namespace: MACHINE_NAMESPACE, name: 'cluster' } as const;

/** On a master's Machine, so that a new leader goes on with the same clock: `never`, or when its trouble began. */
export const UNREADY_SINCE = 'slipway.io/unready-since';
const SETTINGS = { unplanned: 'slipway.io/grace-period', planned: 'slipway.io/planned-grace-period' } as const;
const REBOOT_ANNOTATIONS = /^(slipway\.io\/reboot|reboot\.metal3\.io(\/.*)?|weave\.works\/kured-reboot-in-progress)$/;

export interface Member extends Master {
  readonly machine: Machine;
  /** What `UNREADY_SINCE` should say. It is absent until the Node has been Ready. */
  readonly record?: string;
  /** When the record changes with time alone. */
  readonly recordChangesAt?: number;
}

export interface ControlPlane {
  readonly set?: ControlPlaneMachineSet;
  /** The masters of each index, oldest first. There are at least as many places as the set has replicas. */
  readonly places: readonly (readonly Member[])[];
  readonly grace: Grace;
  readonly badSettings: readonly string[];
}

function isRebooting(node: Node | undefined, machine: Machine): boolean {
  const annotations = { ...machine.metadata.annotations, ...node?.metadata.annotations };
  const updating = ['Working', 'Rebooting'].includes(annotations['machineconfiguration.openshift.io/state'] ?? '');
  return updating || Object.keys(annotations).some((key) => REBOOT_ANNOTATIONS.test(key));
}

function memberOf(machine: Machine, node: Node | undefined, grace: Grace, now: number): Member {
  const condition = findCondition(node?.status?.conditions, 'Ready');
  const ready = condition?.status === 'True' && machine.status?.phase !== 'Failed';
  const since = Date.parse(condition?.lastTransitionTime ?? '') || now;
  const recorded = machine.metadata.annotations?.[UNREADY_SINCE];
  const member = { name: machine.metadata.name, machine, ready, planned: isRebooting(node, machine) };
  if (!ready && recorded === undefined) return member;

  const troubledSince = troubleStart(Date.parse(recorded ?? '') || undefined, { ready, since }, grace, now);
  if (troubledSince === undefined) return { ...member, record: 'never' };
  return {
    ...member,
    troubledSince,
    record: timestamp(troubledSince),
    recordChangesAt: ready ? since + grace.unplanned : undefined,
  };
}

function settingsOf(set: ControlPlaneMachineSet | undefined): Pick<ControlPlane, 'grace' | 'badSettings'> {
  const given = (key: string): string | undefined => set?.metadata.annotations?.[key];
  const value = (kind: keyof Grace): number => parseDuration(given(SETTINGS[kind]) ?? '') ?? GRACE[kind];
  const bad = Object.values(SETTINGS).filter((key) => parseDuration(given(key) ?? '0s') === undefined);
  return {
    grace: { planned: value('planned'), unplanned: value('unplanned') },
    badSettings: bad.map((key) => `annotation ${key} must be a duration such as 5m, not ${JSON.stringify(given(key))}`),
  };
}

/** A Machine's index is the number that ends its name. One without takes the lowest index that is free. */
function placesOf(members: readonly Member[], replicas: number): Member[][] {
  const places = Array.from({ length: replicas }, (): Member[] => []);
  const indexOf = ({ name }: Member): number => Number(/-(\d)$/.exec(name)?.[1] ?? Infinity);
  for (const member of members) places[indexOf(member)]?.push(member);
  for (const member of members.filter((stray) => indexOf(stray) >= replicas)) {
    const free = places.find((place) => place.length === 0);
    if (free) free.push(member);
    else places.push([member]);
  }
  return places;
}

export function controlPlaneOf(
  set: ControlPlaneMachineSet | undefined,
  machines: readonly Machine[],
  nodeOf: (name: string) => Node | undefined,
  now: number,
): ControlPlane {
  const settings = settingsOf(set);
  const age = ({ metadata }: Machine): string => `${metadata.creationTimestamp} ${metadata.name}`;
  const members = machines
    .filter((machine) => roleOf(machine) === 'master' && matches(set?.spec?.selector ?? {}, machine.metadata.labels))
    .sort((a, b) => (age(a) < age(b) ? -1 : 1))
    .map((machine) => memberOf(machine, nodeOf(machine.status?.nodeRef?.name ?? ''), settings.grace, now));
  return { set, places: placesOf(members, set ? (set.spec?.replicas ?? 3) : 0), ...settings };
}

/** Watches the set and the masters under one key, and gives the function that reads them. */
export function watchControlPlane({ cache, watch }: Context): (machines?: readonly Machine[]) => ControlPlane {
  const key = [keyOf(SET)];
  const sets = watch(cache.one(ControlPlaneMachineSets, SET));
  const cached = watch(machinesOf(cache), (machine) => (roleOf(machine) === 'master' ? key : []));
  const nodes = watch(cache.informer(Nodes), (node) => (isMasterNode(node) ? key : []));
  return (machines = cached.list()) => controlPlaneOf(sets.list()[0], machines, (name) => nodes.get(name), Date.now());
}
