import { MachineConfigPools, MachineConfigs, Nodes } from '../../api/resources.ts';
import { DRAIN_PERMISSIONS } from '../runtime/drain.ts';
import { APPLY, may, type Permission, READ } from '../runtime/permissions.ts';

export const PERMISSIONS: readonly Permission[] = [
  may([...READ, ...APPLY], MachineConfigs),
  may([...READ, ...APPLY, 'update'], MachineConfigPools),
  may(['update'], MachineConfigPools, { subresource: 'status' }),
  may([...READ, 'patch'], Nodes),
  ...DRAIN_PERMISSIONS,
];
