// What a host does next. This is pure: the installer and the controller both run it, through step.ts.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import { type BareMetalHost, type HostStatus, hostStatus } from '../../api/baremetal.ts';
import { HostAnnotation, HostState, isIn, rebootRequests, stateOf } from '../../api/host-state.ts';
import { sameJson } from '../../kube/write-status.ts';
import { MINUTE } from '../../system/duration.ts';
import * as settings from './host-settings.ts';
import { annotationOn, specOf } from './host-settings.ts';
import {
  activityOf,
  BLANK,
  backOff,
  block,
  cleared,
  ErrorType,
  enter,
  Halt,
  type HostError,
  moveTo,
  resume,
  STEADY,
} from './host-status.ts';
import type { ConfigDrive, Credentials, Power, Sighting } from './provisioner.ts';

/** After this many failures with one image, the host rests until the image changes. */
export const PROVISIONING_TRIES = 5;
/** After this many errors, a deleted host stops waiting for a step that keeps failing. */
const DELETION_TRIES = 3;
const LEGACY_STATES = new Map([
  ['ready', HostState.available],
  ['match profile', HostState.preparing],
]);

/** What is known beside the host itself. A string says why a Secret is of no use. */
export interface Facts {
  readonly now: number;
  readonly credentials: Credentials | string;
  readonly drive: ConfigDrive | string;
  readonly sighting?: Sighting;
}

export type Task =
  | { readonly do: 'register'; readonly credentials: Credentials }
  | { readonly do: 'provision'; readonly drive: ConfigDrive }
  | { readonly do: 'power'; readonly wanted: Power }
  | { readonly do: 'inspect' | 'prepare' | 'deprovision' | 'forget' };

export interface Move {
  readonly status: HostStatus;
  /** For the provisioner. It belongs to a state that has been stored already. */
  readonly task?: Task;
  /** An annotation that has been acted on, to be removed once the status is stored. */
  readonly spent?: string;
}

/** The host with the status that the facts give it. */
interface View extends Facts {
  readonly host: BareMetalHost;
  readonly status: HostStatus;
  readonly isDeleted: boolean;
  /** Its spec or its BMC's Secret has changed since the last pass. */
  readonly isChanged: boolean;
}

type Rule = (view: View) => Move | undefined;

/** Upstream's delay, with a jitter that is the same on every pass and differs between hosts. */
export function retryAt({ metadata }: BareMetalHost, status: HostStatus): number {
  const { errorCount = 0, provisioningFailCount = 0 } = status;
  const hasGivenUp = provisioningFailCount >= PROVISIONING_TRIES && isIn({ status }, HostState.available);
  if (hasGivenUp) return Infinity;
  const jitter = createHash('sha256').update(`${metadata.name} ${errorCount}`).digest().readUInt8() / 512;
  return (activityOf(status)?.since ?? 0) + 2 ** Math.min(errorCount, 9) * MINUTE * (1 - jitter);
}

/** Whether the provisioner has any business with the host. */
export function isManaged(host: BareMetalHost): boolean {
  return !isIn(host, '', HostState.unmanaged) && host.status?.operationalStatus !== 'detached';
}

export function registrationError(status: HostStatus): string {
  return isIn({ status }, HostState.provisioned, HostState.external)
    ? ErrorType.provisionedRegistration
    : ErrorType.registration;
}

function wantedPower({ host, status }: View): Power {
  const isRebooting = rebootRequests(host).length > 0 && !isIn({ status }, HostState.available);
  if (specOf(host).online && !isRebooting) return 'on';
  return status.errorType === ErrorType.power || settings.wantsHardReboot(host) ? 'hard off' : 'soft off';
}

function hasItsPower(view: View): boolean {
  return !view.sighting?.powerFault && view.sighting?.poweredOn === (wantedPower(view) === 'on');
}

const restoredStatus = z.preprocess((given) => ({ ...BLANK, ...Object(given) }), hostStatus);

const arrival: Rule = ({ host, status, now }) => {
  const state = stateOf({ status });
  const saved = annotationOn(host, HostAnnotation.status);
  if (saved !== undefined && state !== '') return { status, spent: HostAnnotation.status };
  if (saved !== undefined && !host.metadata.deletionTimestamp) {
    const restored = settings.readJsonAnnotation(saved, restoredStatus);
    const known = [...Object.values(HostState), ...LEGACY_STATES.keys()];
    if (typeof restored === 'object' && known.includes(restored.provisioning.state))
      return { status: resume(restored, now) };
    // To go on without it could erase a host that is in use.
    const message = `annotation ${HostAnnotation.status}: ${typeof restored === 'string' ? restored : 'it has no known state'}`;
    return { status: block(status, { type: ErrorType.registration, message }, now) };
  }
  const { address, credentialsName } = specOf(host).bmc ?? {};
  const first = address || credentialsName ? HostState.registering : HostState.unmanaged;
  const next = isIn({ status }, '', HostState.unmanaged) ? first : LEGACY_STATES.get(state);
  return next && next !== state ? { status: enter(status, next, now) } : undefined;
};

function stateOfDeleted({ host, status, sighting, credentials }: View): string {
  const isWornOut = (status.errorCount ?? 0) > DELETION_TRIES;
  const isOutOfReach = !sighting?.registered && (isWornOut || (!sighting && typeof credentials === 'string'));
  if (!isManaged(host) || isOutOfReach || isIn(host, HostState.registering, HostState.deleting))
    return HostState.deleting;
  if (isIn(host, HostState.provisioning, HostState.provisioned)) return HostState.deprovisioning;
  if (isIn(host, HostState.deprovisioning) && !isWornOut) return HostState.deprovisioning;
  const staysOn = specOf(host).disablePowerOff || (isIn(host, HostState.poweringOff) && isWornOut);
  return staysOn ? HostState.deleting : HostState.poweringOff;
}

const detachment: Rule = ({ host, status, now, isDeleted }) => {
  const isAsked = annotationOn(host, HostAnnotation.detached) !== undefined;
  if (status.operationalStatus !== 'detached')
    return isAsked && isIn(host, ...STEADY) ? { status, task: { do: 'forget' } } : undefined;
  if (!isAsked) return { status: resume(cleared(status), now) };
  return isDeleted && !settings.delaysDeletion(host) ? { status: enter(status, HostState.deleting, now) } : { status };
};

const deletion: Rule = (view) => {
  if (!view.isDeleted) return undefined;
  const { status, now } = view;
  const state = stateOfDeleted(view);
  if (state !== stateOf({ status })) return { status: enter(status, state, now) };
  return state === HostState.deleting ? { status, task: { do: 'forget' } } : undefined;
};

/** How a provisioned host's disk differs from what its spec and status suppose, if it does. */
function imageConflict(host: BareMetalHost, sighting: Sighting | undefined): string | undefined {
  const written = host.status?.provisioning.image;
  if (!written && specOf(host).image?.url)
    return 'spec.image: the host was provisioned by other means; to overwrite it, delete the BareMetalHost and make it again';
  // Powering it on would boot whatever is left on its disk.
  if (sighting?.erased && !isImageWithdrawn(host, written))
    return "it was deprovisioned behind the cluster's back; delete its Machine, or remove spec.image";
  return undefined;
}

function obstacleOf({ host, status, credentials, drive, sighting }: View): HostError | undefined {
  const { image, online } = specOf(host);
  const refusal = settings.refusalOf(host);
  if (refusal || isIn(host, HostState.unmanaged)) return refusal;
  if (typeof credentials === 'string') return { type: registrationError(status), message: credentials };
  if (typeof drive === 'string' && image?.url && online && isIn(host, HostState.available, HostState.provisioning))
    return { type: ErrorType.provisioning, message: drive };
  const message = isIn(host, HostState.provisioned) ? imageConflict(host, sighting) : undefined;
  return message === undefined ? undefined : { type: ErrorType.provisioning, message };
}

const obstruction: Rule = (view) => {
  const { status, now, isDeleted } = view;
  const obstacle = isDeleted ? undefined : obstacleOf(view);
  if (obstacle) return { status: block(status, obstacle, now) };
  return activityOf(status)?.reason === Halt.blocked ? { status: resume(cleared(status), now) } : undefined;
};

const hardwareGiven: Rule = ({ host, status }) => {
  const hardware = settings.givenHardware(host);
  return typeof hardware === 'object' ? { status: { ...status, hardware }, spent: HostAnnotation.hardware } : undefined;
};

function asksForInspection(host: BareMetalHost): boolean {
  return annotationOn(host, HostAnnotation.inspect) !== undefined && !settings.skipsInspection(host);
}

const waitingToRetry: Rule = (view) => {
  const { host, status, now, isChanged } = view;
  const isInspecting = isIn(host, HostState.inspecting);
  if (isInspecting && asksForInspection(host)) return { status: resume(status, now), spent: HostAnnotation.inspect };
  if (activityOf(status)?.reason !== Halt.backingOff) return undefined;
  const isMoot =
    (status.errorType === ErrorType.power && hasItsPower(view)) || (isInspecting && settings.skipsInspection(host));
  if (isChanged || isMoot || now >= retryAt(host, status)) return { status: resume(status, now) };
  return { status };
};

const registration: Rule = ({ host, status, sighting, credentials }) => {
  if (!isManaged(host) || typeof credentials === 'string') return undefined;
  if (!sighting?.registered) return { status, task: { do: 'register', credentials } };
  return status.errorType === registrationError(status) ? { status: cleared(status) } : undefined;
};

/** Only the URL counts: a corrected checksum must not cost a running host its disk. */
function isImageWithdrawn(host: BareMetalHost, image: HostStatus['lastAttemptedImage']): boolean {
  return Boolean(image?.url) && specOf(host).image?.url !== image?.url;
}

function managePower(view: View): Move {
  const { host, status, sighting } = view;
  if (!hasItsPower(view)) return { status, task: { do: 'power', wanted: wantedPower(view) } };
  const isRebooted = annotationOn(host, HostAnnotation.reboot) !== undefined && !sighting?.poweredOn;
  return {
    status: status.errorType === ErrorType.power ? cleared(status) : status,
    spent: isRebooted ? HostAnnotation.reboot : undefined,
  };
}

function whileAvailable(view: View): Move {
  const { host, status, now } = view;
  const { image, online } = specOf(host);
  if (status.provisioningFailCount && !sameJson(image, status.lastAttemptedImage))
    return { status: { ...cleared(status), provisioningFailCount: 0 } };
  if (asksForInspection(host)) return { status: enter(status, HostState.inspecting, now) };
  if (!online || !image?.url) return managePower(view);
  if (retryAt(host, status) === Infinity) return { status: backOff(status, now) };
  const attempt = { ...(status.provisioningFailCount ? status : cleared(status)), lastAttemptedImage: image };
  return { status: moveTo(attempt, HostState.provisioning, now) };
}

function byState(view: View): Move {
  const { host, status, now, drive } = view;
  const { externallyProvisioned, image } = specOf(host);
  const to = (state: string, from = status): Move => ({ status: enter(from, state, now) });
  const isUnused = isIn(host, HostState.registering, HostState.inspecting, HostState.preparing, HostState.available);
  if (externallyProvisioned && isUnused) return to(HostState.external);
  switch (stateOf(host)) {
    case HostState.registering:
      return to(settings.skipsInspection(host) || status.hardware ? HostState.preparing : HostState.inspecting);
    case HostState.inspecting:
      return settings.skipsInspection(host) ? to(HostState.preparing) : { status, task: { do: 'inspect' } };
    case HostState.preparing:
      return { status, task: { do: 'prepare' } };
    case HostState.available:
      return whileAvailable(view);
    case HostState.provisioning:
      if (isImageWithdrawn(host, status.lastAttemptedImage)) return to(HostState.deprovisioning);
      return typeof drive === 'string' ? { status } : { status, task: { do: 'provision', drive } };
    case HostState.provisioned:
      return isImageWithdrawn(host, status.provisioning.image) ? to(HostState.deprovisioning) : managePower(view);
    case HostState.external:
      if (externallyProvisioned) return managePower(view);
      return to(HostState.provisioned, { ...status, provisioning: { ...status.provisioning, image } });
    case HostState.deprovisioning:
      return { status, task: { do: 'deprovision' } };
    case HostState.poweringOff:
      return { status, task: { do: 'power', wanted: 'hard off' } };
    default:
      return { status };
  }
}

function viewOf(host: BareMetalHost, facts: Facts): View {
  const { sighting, credentials } = facts;
  const { namespace, generation, deletionTimestamp } = host.metadata;
  const before = host.status ?? BLANK;
  const tried =
    typeof credentials === 'string' || !isManaged(host)
      ? before.triedCredentials
      : {
          credentials: { name: specOf(host).bmc?.credentialsName, namespace },
          credentialsVersion: credentials.version,
        };
  const status = {
    ...before,
    provisioning: { ...before.provisioning, ID: sighting?.id ?? before.provisioning.ID },
    poweredOn: sighting?.poweredOn ?? before.poweredOn,
    triedCredentials: tried,
    goodCredentials: sighting?.registered ? tried : before.goodCredentials,
  };
  const isChanged = activityOf(before)?.generation !== generation || !sameJson(tried, before.triedCredentials);
  return { ...facts, host, status, isChanged, isDeleted: deletionTimestamp !== undefined };
}

/** In order: the first that has a move makes it. */
const RULES: readonly Rule[] = [
  arrival,
  detachment,
  deletion,
  obstruction,
  hardwareGiven,
  waitingToRetry,
  registration,
];

export function decide(host: BareMetalHost, facts: Facts): Move {
  const view = viewOf(host, facts);
  for (const rule of RULES) {
    const move = rule(view);
    if (move) return move;
  }
  return byState(view);
}
