import { ControlPlaneMachineSets, Machines, Nodes } from '../../api/resources.ts';
import { APPLY, may, type Permission, READ } from '../runtime/permissions.ts';

export const PERMISSIONS: readonly Permission[] = [
  may([...READ, 'patch'], ControlPlaneMachineSets),
  ...['status', 'finalizers'].map((subresource) => may(['update'], ControlPlaneMachineSets, { subresource })),
  may([...READ, ...APPLY, 'delete'], Machines),
  may(READ, Nodes),
];
