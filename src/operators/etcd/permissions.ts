import { BACKUP_STATUS } from '../../api/names.ts';
import { ConfigMaps, Machines } from '../../api/resources.ts';
import { ROLLOUT } from '../control-plane/permissions.ts';
import { may, mayAsk, type Permission, READ } from '../runtime/permissions.ts';

export const READINESS = '/readyz/etcd';

const ALWAYS = [ROLLOUT, may(READ, ConfigMaps, { names: [BACKUP_STATUS.name] })];

/** Off a real master. */
export const PROBE_PERMISSIONS: readonly Permission[] = [...ALWAYS, mayAsk(READINESS)];
/** On a real master, where it puts the quorum hook on Machines. */
export const MEMBER_PERMISSIONS: readonly Permission[] = [...ALWAYS, may([...READ, 'patch'], Machines)];
