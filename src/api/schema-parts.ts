import * as z from 'zod';
import type { KubeObject } from './meta.ts';

/** The type of a custom kind's objects: its schema's fields, and the metadata of every object. */
export type ObjectOf<S extends z.ZodType> = KubeObject & z.input<S>;

export const text = z.string().optional();
export const time = z.string().meta({ format: 'date-time' });
export const count = z.int32().min(0).optional();
export const labels = z.record(z.string(), z.string()).optional();

/** An object whose fields the API server keeps without looking at them. */
export const opaque = z
  .record(z.string(), z.unknown())
  .meta({ additionalProperties: undefined, 'x-kubernetes-preserve-unknown-fields': true });

export function listMap<T extends z.ZodType>(item: T, key: string): z.ZodOptional<z.ZodArray<T>> {
  return z
    .array(item)
    .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] })
    .optional();
}

export const condition = z.object({
  type: z.string(),
  status: z.string(),
  reason: text,
  message: text,
  lastTransitionTime: time,
});

export const objectReference = z
  .object({
    apiVersion: text,
    kind: text,
    name: text,
    namespace: text,
    uid: text,
    resourceVersion: text,
    fieldPath: text,
  })
  .optional();

export const labelSelector = z.object({
  matchLabels: labels,
  matchExpressions: z
    .array(z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() }))
    .optional(),
});

/** A count, or a percentage such as `40%`. The API server has its own word for this union. */
export const intOrPercent = z.union([z.int(), z.string()]).meta({
  anyOf: [{ type: 'integer' }, { type: 'string' }],
  pattern: '^((100|[0-9]{1,2})%|[0-9]+)$',
  'x-kubernetes-int-or-string': true,
});

/** A check that the API server makes on each write, in CEL. */
export function rule(expression: string, message: string): Record<string, unknown> {
  return { 'x-kubernetes-validations': [{ rule: expression, message }] };
}
