import { X509Certificate } from 'node:crypto';
import { MINUTE } from '../system/duration.ts';
import { pause } from '../system/waiting.ts';

/** When this share of the certificate's life has passed. */
export function timeOfAge(pem: string, share: number): number {
  const { validFrom, validTo } = new X509Certificate(pem);
  return Date.parse(validFrom) + (Date.parse(validTo) - Date.parse(validFrom)) * share;
}

/** Waits for that time, and says whether it came. Timers stand still while a host sleeps, so it goes by the clock. */
export async function untilAged(pem: string, share: number, signal: AbortSignal): Promise<boolean> {
  const due = timeOfAge(pem, share);
  while (!signal.aborted && Date.now() < due) await pause(Math.min(due - Date.now(), MINUTE), signal);
  return !signal.aborted;
}
