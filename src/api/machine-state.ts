import type { Machine } from './machine.ts';

export const MACHINE_FINALIZER = 'machine.machine.openshift.io';

/** Whether an instance has ever been made for the Machine. */
export function isProvisioned({ spec, status }: Machine): boolean {
  return Boolean(spec?.providerID) || (status?.addresses?.length ?? 0) > 0;
}

/** Host names compare without case or a final dot. */
export function canonicalName(name: string): string {
  return name.toLowerCase().replace(/\.$/, '');
}

/** The names that the provider gave the Machine's host. */
export function hostNamesOf({ status }: Machine): string[] {
  return (status?.addresses ?? [])
    .filter(({ type }) => type === 'Hostname' || type === 'InternalDNS')
    .map(({ address }) => canonicalName(address));
}
