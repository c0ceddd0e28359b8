import { Leases } from '../../api/resources.ts';
import { untilAnswering } from '../../kube/ready.ts';
import type { OperatorConnection } from '../../node/control-plane/credentials.ts';
import { formatDuration, SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { Bell, scoped } from '../../system/waiting.ts';
import { broken, type Check, type Operator, working } from '../runtime/operator.ts';
import { apiServersCheck } from './api-servers.ts';
import { API_SERVER_PERMISSIONS, electedPermissions, leaseOf, READINESS } from './permissions.ts';

const PROBE_PERIOD = 15 * SECOND;
/** Long enough for a supervisor to restart a process, and for its successor to take over. Nobody need act sooner. */
const RESTART_ALLOWANCE = 20 * SECOND;

/** Health endpoints cannot be watched, so they are asked. */
export function probe(path: string, what: string): Check {
  return {
    name: 'Readiness',
    setup:
      ({ client, signal }) =>
      async () => {
        try {
          await scoped(signal, RESTART_ALLOWANCE, (allowance) => untilAnswering(client, allowance, path, SECOND / 4));
          return { ...working('Ready', `${what} passes ${path}`), after: PROBE_PERIOD };
        } catch (error) {
          return { ...broken('NotReady', `${what} fails ${path}: ${messageOf(error)}`), after: 0 };
        }
      },
  };
}

function leader(name: string): Check {
  return {
    name: 'Leader',
    setup: ({ cache, watch, signal }) => {
      const leases = watch(cache.one(Leases, leaseOf(name)));
      const renewed = new Bell();
      leases.subscribe(renewed.ring);
      const startedBy = Date.now() + RESTART_ALLOWANCE;
      const timeLeft = (): number => {
        const { renewTime = '', leaseDurationSeconds = 0 } = leases.list()[0]?.spec ?? {};
        return (Date.parse(renewTime) || 0) + leaseDurationSeconds * SECOND + RESTART_ALLOWANCE - Date.now();
      };
      return async () => {
        // When the whole cluster starts, the operators may be up first.
        while (timeLeft() <= 0 && Date.now() < startedBy && !signal.aborted)
          await renewed.wait(startedBy - Date.now(), signal);
        if (timeLeft() > 0) return { ...working('Leading', `${name} is renewing its Lease`), after: timeLeft() };
        return broken('NoLeader', `no ${name} has held its Lease for over ${formatDuration(RESTART_ALLOWANCE)}`);
      };
    },
  };
}

/** The agent runs these processes; their operators say whether they work. */
export function controlPlaneOperators(connection: OperatorConnection): Operator[] {
  const watching = { manifests: [], controllers: [] };
  return [
    {
      ...watching,
      name: 'kube-apiserver',
      permissions: API_SERVER_PERMISSIONS,
      checks: [probe(READINESS, 'the API server'), ...(connection.master ? [apiServersCheck(connection)] : [])],
    },
    ...['kube-controller-manager', 'kube-scheduler'].map(
      (name): Operator => ({ ...watching, name, permissions: electedPermissions(name), checks: [leader(name)] }),
    ),
  ];
}
