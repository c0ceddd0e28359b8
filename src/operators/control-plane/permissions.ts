import type { ObjectName } from '../../api/meta.ts';
import { Leases, Machines, Nodes } from '../../api/resources.ts';
import { may, mayAsk, type Permission, READ } from '../runtime/permissions.ts';

export const READINESS = '/readyz';

/** An update asks each master's agent for a new program through its Node. */
export const ROLLOUT: Permission = may([...READ, 'patch'], Nodes);

export const API_SERVER_PERMISSIONS: readonly Permission[] = [ROLLOUT, mayAsk(READINESS), may(READ, Machines)];

export function leaseOf(program: string): ObjectName {
  return { namespace: 'kube-system', name: program };
}

export function electedPermissions(program: string): Permission[] {
  return [ROLLOUT, may(READ, Leases, { names: [leaseOf(program).name] })];
}
