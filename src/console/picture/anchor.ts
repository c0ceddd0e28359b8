import type { Cause } from '../../health/report.ts';

/** The fragment that links to a cause. It stays the same while other causes come and go. */
export function anchorOf({ code, objects }: Pick<Cause, 'code' | 'objects'>): string {
  return `${code}-${objects[0]?.name ?? 'cluster'}`.replace(/[^\w.-]/g, '_');
}
