import { isTrue, setConditions, statusOf } from '../../api/conditions.ts';
import type { Container, ContainerStatus, Pod } from '../../api/core.ts';
import { controllerOf } from '../../api/meta.ts';
import { timestamp } from '../../system/duration.ts';

export interface Placement {
  readonly hostIPs: readonly string[];
  readonly podIPs: readonly string[];
  /** Why the pod's containers cannot run, if they cannot. */
  readonly failure?: string;
  readonly now: number;
}

export function hasEnded({ status }: Pod): boolean {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed';
}

/** The status of a pod whose containers do nothing: they run for ever, except that a Job's succeed at once. */
export function simulatedStatus(pod: Pod, { hostIPs, podIPs, failure, now }: Placement): Pod['status'] {
  const startedAt = pod.status?.startTime ?? timestamp(now);
  const finished = controllerOf(pod)?.kind === 'Job';
  const running = !finished && failure === undefined;

  const container = ({ name, image }: Container, done: boolean): ContainerStatus => {
    const base = {
      name,
      image,
      imageID: '',
      restartCount: 0,
      lastState: {},
      ready: running,
      started: running && !done,
    };
    if (done)
      return { ...base, state: { terminated: { exitCode: 0, reason: 'Completed', startedAt, finishedAt: startedAt } } };
    return {
      ...base,
      state: running ? { running: { startedAt } } : { waiting: { reason: 'CrashLoopBackOff', message: failure } },
    };
  };
  const gatesOpen = (pod.spec.readinessGates ?? []).every(({ conditionType }) =>
    isTrue(pod.status?.conditions, conditionType),
  );
  const states = {
    PodReadyToStartContainers: !finished,
    Initialized: true,
    ContainersReady: running,
    Ready: running && gatesOpen,
  };
  // The server writes the probe time as null and the last state as empty, so we do too, or no status would ever compare equal.
  const conditions = Object.entries(states).map(([type, value]) => ({
    type,
    status: statusOf(value),
    lastProbeTime: null,
  }));
  return {
    ...pod.status,
    phase: finished ? 'Succeeded' : 'Running',
    startTime: startedAt,
    hostIP: hostIPs[0],
    hostIPs: hostIPs.map((ip) => ({ ip })),
    podIP: podIPs[0],
    podIPs: podIPs.map((ip) => ({ ip })),
    conditions: setConditions(pod.status?.conditions, conditions, now),
    initContainerStatuses: pod.spec.initContainers?.map((init) =>
      container(init, finished || init.restartPolicy !== 'Always'),
    ),
    containerStatuses: pod.spec.containers.map((main) => container(main, finished)),
  };
}
