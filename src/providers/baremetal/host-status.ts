// The changes that a host's status can go through. It is all the memory that the state machine has, and it holds only
// upstream's fields: what the host is doing, and since when, is the reason and the time of its condition Progressing.
import type { HostStatus } from '../../api/baremetal.ts';
import { findCondition, setConditions, statusOf } from '../../api/conditions.ts';
import { HostState, isIn, OPERATIONS, PROVISIONER_UNAVAILABLE } from '../../api/host-state.ts';
import { timestamp } from '../../system/duration.ts';

export const ErrorType = {
  registration: 'registration error',
  provisionedRegistration: 'provisioned registration error',
  inspection: 'inspection error',
  preparation: 'preparation error',
  provisioning: 'provisioning error',
  power: 'power management error',
} as const;

export interface HostError {
  readonly type: string;
  readonly message: string;
}

/** Why a host is not at work on its state: it waits for a retry, for its user, or for other hosts. */
export const Halt = { backingOff: 'BackingOff', blocked: 'Blocked', delayed: 'Delayed' } as const;

/** States in which only the power is managed. */
export const STEADY = [HostState.available, HostState.provisioned, HostState.external];

export const BLANK: HostStatus = {
  provisioning: { state: '', ID: '' },
  operationalStatus: '',
  errorMessage: '',
  errorCount: 0,
  provisioningFailCount: 0,
  poweredOn: false,
};

const PROGRESSING = 'Progressing';

export function camelCase(words: string): string {
  return words.replace(/(?:^|\W+)(\w)/g, (_, letter: string) => letter.toUpperCase());
}

interface Activity {
  readonly reason: string;
  readonly since: number;
  /** The generation of the spec that the status was last brought up to date with. */
  readonly generation?: number;
}

export function activityOf({ conditions }: HostStatus): Activity | undefined {
  const found = findCondition(conditions, PROGRESSING);
  return (
    found && {
      reason: found.reason ?? '',
      since: Date.parse(found.lastTransitionTime),
      generation: found.observedGeneration,
    }
  );
}

function withActivity(status: HostStatus, reason: string, now: number): HostStatus {
  const isBusy = reason === camelCase(status.provisioning.state) && !isIn({ status }, ...STEADY, HostState.unmanaged);
  const progressing = { type: PROGRESSING, status: statusOf(isBusy), reason, lastTransitionTime: timestamp(now) };
  return {
    ...status,
    conditions: [progressing, ...(status.conditions ?? []).filter(({ type }) => type !== PROGRESSING)],
  };
}

/** Begins a new attempt at the present state. An error stays until an attempt succeeds. */
export function resume(status: HostStatus, now: number): HostStatus {
  return withActivity(status, camelCase(status.provisioning.state), now);
}

export function cleared(status: HostStatus): HostStatus {
  const operationalStatus = isIn({ status }, HostState.unmanaged) ? 'discovered' : 'OK';
  return { ...status, operationalStatus, errorType: undefined, errorMessage: '', errorCount: 0 };
}

/** Moves to another state, with the error that the host has. */
export function moveTo(status: HostStatus, state: string, now: number): HostStatus {
  const [ended, begun] = [OPERATIONS[status.provisioning.state], OPERATIONS[state]];
  const operationHistory = {
    ...status.operationHistory,
    ...(ended && { [ended]: { ...status.operationHistory?.[ended], end: timestamp(now) } }),
    ...(begun && { [begun]: { start: timestamp(now) } }),
  };
  return resume({ ...status, provisioning: { ...status.provisioning, state }, operationHistory }, now);
}

/** Moves to another state with a clean slate. */
export function enter(status: HostStatus, state: string, now: number): HostStatus {
  return cleared(moveTo(status, state, now));
}

export function withError(status: HostStatus, { type, message }: HostError): HostStatus {
  const errorCount = (status.errorCount ?? 0) + 1;
  return { ...status, operationalStatus: 'error', errorType: type, errorMessage: message, errorCount };
}

export function backOff(status: HostStatus, now: number): HostStatus {
  return withActivity(status, Halt.backingOff, now);
}

/** An error that no retry can cure. */
export function block(status: HostStatus, error: HostError, now: number): HostStatus {
  const isKnown = activityOf(status)?.reason === Halt.blocked && status.errorMessage === error.message;
  return isKnown ? status : withActivity(withError(status, error), Halt.blocked, now);
}

export function delay(status: HostStatus, now: number): HostStatus {
  if (activityOf(status)?.reason === Halt.delayed) return status;
  return withActivity({ ...status, operationalStatus: status.errorType ? 'error' : 'delayed' }, Halt.delayed, now);
}

interface Outlook {
  /** What the host is waiting for, and until when. */
  readonly message: string;
  readonly generation?: number;
}

/** Brings the conditions in line with the rest. */
export function withConditions(status: HostStatus, { message, generation }: Outlook, now: number): HostStatus {
  const { errorType, errorMessage, operationalStatus, provisioning } = status;
  const reason = camelCase(errorType || (operationalStatus === 'detached' ? operationalStatus : provisioning.state));
  const isWell = operationalStatus === 'OK';
  const isProvisioned = isIn({ status }, HostState.provisioned, HostState.external);
  const isCutOff = /registration|power/.test(errorType ?? '') || operationalStatus === 'detached';
  const verdicts = {
    Manageable: !isCutOff && !isIn({ status }, HostState.unmanaged, HostState.registering),
    AvailableForProvisioning: isWell && isIn({ status }, HostState.available),
    Provisioned: isProvisioned,
    Ready: isWell && isProvisioned,
  };
  const updates = Object.entries(verdicts).map(([type, holds]) => ({
    type,
    status: statusOf(holds),
    reason,
    message: errorMessage,
  }));
  const conditions = setConditions(status.conditions, updates, now).map((condition) =>
    condition.type === PROGRESSING ? { ...condition, message, observedGeneration: generation } : condition,
  );
  return { ...status, conditions };
}

/** The provisioner cannot be asked, so the rest of the status may be out of date. */
export function withOutage(status: HostStatus, message: string, now: number): HostStatus {
  const unknown = { type: 'Manageable', status: 'Unknown', reason: PROVISIONER_UNAVAILABLE, message };
  return { ...status, conditions: setConditions(status.conditions, [unknown], now) };
}
