import type { BareMetalHost, HostStatus } from '../../api/baremetal.ts';
import { HostState, isIn, stateOf } from '../../api/host-state.ts';
import { sameJson } from '../../kube/write-status.ts';
import { timestamp } from '../../system/duration.ts';
import { readCredentials, readDrive, type SecretReader } from './host-secrets.ts';
import { activityOf, delay, withConditions } from './host-status.ts';
import { conclude, forecast } from './outcomes.ts';
import type { Progress, Provisioner } from './provisioner.ts';
import { decide, isManaged, type Move, type Task } from './state-machine.ts';

export interface Surroundings {
  readonly provisioner: Provisioner;
  readonly secret: SecretReader;
  readonly now: () => number;
  /** Asked before a host starts an inspection or a provisioning. False makes it wait. */
  readonly admit: (host: BareMetalHost) => boolean;
}

export interface Step extends Pick<Move, 'status' | 'spent'> {
  /** When to take the next step, if the host does not change before. */
  readonly after?: number;
  /** The host was deleted, and nothing is left to do for it. */
  readonly isGone: boolean;
}

function perform(provisioner: Provisioner, host: BareMetalHost, task: Task, attempt: string): Promise<Progress> {
  switch (task.do) {
    case 'register':
      return provisioner.register(host, task.credentials, attempt);
    case 'provision':
      return provisioner.provision(host, task.drive, attempt);
    case 'power':
      return provisioner.power(host, task.wanted);
    default:
      return provisioner[task.do](host, attempt);
  }
}

function admitted(host: BareMetalHost, move: Move, { admit }: Surroundings, now: number): Move {
  const isStarting =
    isIn(host, HostState.registering, HostState.available) && isIn(move, HostState.inspecting, HostState.provisioning);
  return host.status && isStarting && !admit(host) ? { status: delay(host.status, now) } : move;
}

/** Takes a host one step on. The caller stores the status, and then removes the spent annotation. */
export async function stepHost(host: BareMetalHost, surroundings: Surroundings): Promise<Step> {
  const { provisioner, secret } = surroundings;
  const [credentials, drive] = [await readCredentials(host, secret), await readDrive(host, secret)];
  const sighting = isManaged(host)
    ? await provisioner.look(host, typeof credentials === 'string' ? undefined : credentials)
    : undefined;
  const start = surroundings.now();
  const move = admitted(host, decide(host, { now: start, credentials, drive, sighting }), surroundings, start);

  const { task, spent } = move;
  const attempt = `${stateOf(host)} ${activityOf(move.status)?.since} ${move.status.provisioningFailCount ?? 0}`;
  const progress = task && (await perform(provisioner, host, task, attempt));
  const now = surroundings.now();
  const concluded = task && progress ? conclude(host, move.status, task, progress, now) : move.status;
  const { message, after } = forecast(host, concluded, progress, now);
  const status: HostStatus = withConditions(concluded, { message, generation: host.metadata.generation }, now);
  return {
    status: sameJson(status, host.status) ? status : { ...status, lastUpdated: timestamp(now) },
    spent,
    after,
    isGone: isIn(host, HostState.deleting) && progress?.state === 'done',
  };
}
