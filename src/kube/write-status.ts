import { isDeepStrictEqual } from 'node:util';
import type { KubeObject } from '../api/meta.ts';
import type { Client } from './client.ts';
import type { Informer } from './informer.ts';

/** Whether two values are the same once sent as JSON, which drops undefined fields. */
export function sameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a ?? null)), JSON.parse(JSON.stringify(b ?? null)));
}

/** Replaces an object's status if it differs: a write that changes nothing costs as much as a real one. */
export async function writeStatus<T extends KubeObject & { status?: unknown }>(
  client: Client,
  informer: Informer<T>,
  object: T,
  status: T['status'],
): Promise<T> {
  if (sameJson(object.status, status)) return object;
  return informer.assume(await client.update(informer.resource, { ...object, status }, 'status'));
}
