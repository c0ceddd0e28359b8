import type { KubeObject, Resource } from '../../api/meta.ts';
import type { Snapshot } from '../../health/snapshot.ts';
import { pathOf } from '../../kube/client.ts';
import { FactStore } from '../fact-store.ts';
import { type Addition, readObject } from './read-object.ts';

/** Cached objects are never changed in place, so what was read from one stays true. */
const additions = new WeakMap<KubeObject, Addition>();

/** A snapshot of informers' contents, cheap enough to take on every change. Each kind counts as listed in full. */
export function snapshotOf(
  lists: Iterable<readonly [Resource, Iterable<KubeObject>]>,
  unchecked: readonly string[] = [],
): Snapshot {
  const store = new FactStore();
  for (const [resource, objects] of lists) {
    store.listed.add(resource.kind);
    for (const object of objects) {
      const add = additions.get(object) ?? readObject(resource, object, pathOf(resource, object.metadata));
      additions.set(object, add);
      add(store);
    }
  }
  for (const what of unchecked) store.unchecked.add(what);
  return store.snapshot();
}
