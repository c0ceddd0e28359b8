import type { KubeObject } from '../api/meta.ts';
import type { Client } from './client.ts';
import type { Informer } from './informer.ts';

/** Null removes an annotation. */
export type AnnotationChanges = Readonly<Record<string, string | null>>;

/** Changes annotations, and `spec` with them. It fails with 409 if the object has changed since it was read. */
export async function annotate<T extends KubeObject>(
  client: Client,
  informer: Informer<T>,
  { metadata }: T,
  annotations: AnnotationChanges,
  spec?: object,
): Promise<T> {
  const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations }, spec };
  return informer.assume(await client.patch(informer.resource, metadata, patch));
}
