// What becomes of a host once the provisioner has said how far its task is. This is pure too.
import type { BareMetalHost, HostStatus } from '../../api/baremetal.ts';
import { HostState, isIn, stateOf } from '../../api/host-state.ts';
import { sameJson } from '../../kube/write-status.ts';
import { formatDuration, MINUTE, SECOND, timestamp } from '../../system/duration.ts';
import { specOf, timeLimit } from './host-settings.ts';
import {
  activityOf,
  backOff,
  cleared,
  ErrorType,
  enter,
  Halt,
  moveTo,
  resume,
  STEADY,
  withError,
} from './host-status.ts';
import type { Progress } from './provisioner.ts';
import { isManaged, PROVISIONING_TRIES, registrationError, retryAt, type Task } from './state-machine.ts';

/** A BMC tells nobody of a change, so its power is asked for this often. */
const POWER_POLL = MINUTE;

function deadlineOf(host: BareMetalHost, status: HostStatus): number {
  return (activityOf(status)?.since ?? Infinity) + (timeLimit(host, stateOf({ status })) ?? Infinity);
}

function afterDeprovisioning(host: BareMetalHost, status: HostStatus, now: number): HostStatus {
  const bare = { ...status, provisioning: { state: status.provisioning.state, ID: status.provisioning.ID } };
  if (host.metadata.deletionTimestamp) return enter(bare, HostState.poweringOff, now);
  const willRetry = status.provisioningFailCount && sameJson(specOf(host).image, status.lastAttemptedImage);
  return willRetry
    ? backOff(moveTo(bare, HostState.available, now), now)
    : { ...enter(bare, HostState.available, now), provisioningFailCount: 0 };
}

function succeeded(host: BareMetalHost, status: HostStatus, task: Task, now: number): HostStatus {
  const { image, bootMode = 'UEFI', rootDeviceHints } = specOf(host);
  switch (task.do) {
    case 'inspect':
      return enter(status, HostState.preparing, now);
    case 'prepare':
      return enter(status, HostState.available, now);
    case 'provision': {
      const provisioning = { ...status.provisioning, image, bootMode, rootDeviceHints };
      return enter({ ...status, provisioning, provisioningFailCount: 0, poweredOn: true }, HostState.provisioned, now);
    }
    case 'deprovision':
      return afterDeprovisioning(host, status, now);
    case 'power':
      return isIn(host, HostState.poweringOff) ? enter(status, HostState.deleting, now) : status;
    case 'forget':
      return isIn(host, ...STEADY) ? { ...resume(cleared(status), now), operationalStatus: 'detached' } : status;
    case 'register':
      return status;
  }
}

function failed(status: HostStatus, task: Task, message: string, now: number): HostStatus {
  const type = {
    register: registrationError(status),
    forget: registrationError(status),
    inspect: ErrorType.inspection,
    prepare: ErrorType.preparation,
    provision: ErrorType.provisioning,
    deprovision: ErrorType.provisioning,
    power: ErrorType.power,
  }[task.do];
  if (task.do === 'forget' && status.errorMessage === message) return status;
  const erring = withError(status, { type, message });
  if (task.do !== 'provision') return backOff(erring, now);
  // Half an image is cleaned away before the next try.
  const provisioningFailCount = (status.provisioningFailCount ?? 0) + 1;
  return moveTo({ ...erring, provisioningFailCount }, HostState.deprovisioning, now);
}

export function conclude(
  host: BareMetalHost,
  status: HostStatus,
  task: Task,
  progress: Progress,
  now: number,
): HostStatus {
  if (progress.state === 'failed') return failed(status, task, progress.message, now);
  if (progress.state === 'done')
    return succeeded(host, { ...status, hardware: progress.hardware ?? status.hardware }, task, now);
  if (now < deadlineOf(host, status)) return status;
  const limit = formatDuration(timeLimit(host, stateOf(host)) ?? 0);
  const overdue = [`${stateOf(host)} did not end within ${limit}`, progress.detail].filter(Boolean).join(': ');
  return failed(status, task, overdue, now);
}

interface Forecast {
  readonly message: string;
  /** When to look again, if nothing changes before. */
  readonly after?: number;
}

/** What the host is waiting for. `progress` is that of its task, if it has one. */
export function forecast(
  host: BareMetalHost,
  status: HostStatus,
  progress: Progress | undefined,
  now: number,
): Forecast {
  const { reason, since = now } = activityOf(status) ?? {};
  const poll = isManaged({ ...host, status }) ? POWER_POLL : undefined;
  if (reason === Halt.blocked) return { message: 'Nothing is done until the error is corrected', after: poll };
  if (reason === Halt.delayed) return { message: 'Waiting for other hosts to finish', after: poll };
  if (reason === Halt.backingOff) {
    const at = retryAt(host, status);
    const message =
      at === Infinity
        ? `Provisioning failed ${PROVISIONING_TRIES} times; it is tried again once spec.image changes`
        : `The next try is at ${timestamp(at)}, or as soon as the spec or the BMC's Secret changes`;
    return { message, after: Math.min(at - now, POWER_POLL) };
  }
  if (!progress) return { message: '', after: poll };
  const deadline = deadlineOf(host, status);
  const parts = [
    progress.state === 'working' && progress.detail,
    deadline < Infinity && `the deadline is ${timestamp(deadline)}`,
  ];
  // Ironic can only be polled. Some steps take it a moment and others minutes, so the pace slows as a state goes on.
  const pace = isIn({ status }, ...STEADY) ? SECOND : Math.min(10 * SECOND, Math.max(400, (now - since) / 20));
  return { message: parts.filter(Boolean).join('; '), after: Math.min(pace, deadline - now) };
}
