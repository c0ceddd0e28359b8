import { Leases } from '../../api/resources.ts';
import { failedChecks } from '../../kube/ready.ts';
import { formatDuration, SECOND } from '../../system/duration.ts';
import { broken, type Check, type Operator, working } from '../runtime/operator.ts';

const PROBE_PERIOD = 15 * SECOND;
/** Long enough for a supervisor to restart a process, and for its successor to take the Lease. */
const RESTART_ALLOWANCE = 15 * SECOND;

/** Health endpoints cannot be watched, so they are asked. */
function probe(path: string, what: string): Check {
  return {
    name: 'Readiness',
    setup:
      ({ client }) =>
      async () => {
        try {
          await client.text(path);
          return { ...working('Ready', `${what} passes ${path}`), after: PROBE_PERIOD };
        } catch (error) {
          return { ...broken('NotReady', `${what} fails ${path}: ${failedChecks(error)}`), after: SECOND / 2 };
        }
      },
  };
}

function leader(name: string): Check {
  return {
    name: 'Leader',
    setup: ({ cache, watch }) => {
      const leases = watch(cache.one(Leases, { namespace: 'kube-system', name }));
      return () => {
        const spec = leases.list()[0]?.spec;
        if (!spec?.renewTime) return broken('NoLeader', `${name} has not taken its Lease`);
        const allowed = (spec.leaseDurationSeconds ?? 0) * SECOND + RESTART_ALLOWANCE;
        const left = Date.parse(spec.renewTime) + allowed - Date.now();
        if (left <= 0)
          return broken('NoLeader', `${name} has not renewed its Lease for over ${formatDuration(allowed)}`);
        return { ...working('Leading', `${name} is renewing its Lease`), after: left };
      };
    },
  };
}

/** The agent runs these processes; their operators say whether they work. */
export function controlPlaneOperators(): Operator[] {
  const checks: [string, Check][] = [
    ['etcd', probe('/readyz/etcd', 'etcd')],
    ['kube-apiserver', probe('/readyz', 'the API server')],
    ['kube-controller-manager', leader('kube-controller-manager')],
    ['kube-scheduler', leader('kube-scheduler')],
  ];
  return checks.map(([name, check]) => ({ name, manifests: [], controllers: [], checks: [check] }));
}
