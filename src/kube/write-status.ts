import type { KubeObject } from '../api/meta.ts';
import type { Client } from './client.ts';
import type { Informer } from './informer.ts';

const isComposite = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function equal(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (!isComposite(a) || !isComposite(b) || Array.isArray(a) !== Array.isArray(b)) return false;
  return (
    Object.keys(a).every((key) => equal(a[key], b[key])) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || b[key] === undefined)
  );
}

/** Whether two pieces of plain data are the same once sent as JSON, which drops undefined fields. */
export function sameJson(a: unknown, b: unknown): boolean {
  return equal(a ?? null, b ?? null);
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
