import { BACKUP_STATUS } from '../../api/names.ts';
import { ConfigMaps } from '../../api/resources.ts';
import { type Check, working } from '../runtime/operator.ts';

/** Backups that fail in silence are found out on the day that one is needed. */
export const backupsCheck: Check = {
  name: 'Backups',
  setup: ({ cache, watch }) => {
    const reports = watch(cache.one(ConfigMaps, BACKUP_STATUS));
    return () => {
      const { newest, problem } = reports.list()[0]?.data ?? {};
      const fine = working('Scheduled', newest ? `the newest scheduled backup is ${newest}` : 'backups are scheduled');
      return problem ? { ...fine, degraded: { status: true, reason: 'Failed', message: problem } } : fine;
    };
  },
};
