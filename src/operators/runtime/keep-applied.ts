import { type KubeObject, keyOf, manifestOf, type ObjectMeta, type Resource } from '../../api/meta.ts';
import type { Context } from '../../kube/controller.ts';
import type { Informer } from '../../kube/informer.ts';
import type { Wanted } from './operator.ts';

/** Marks the objects that Slipway keeps as written, so that they can be watched without their neighbours. */
export const MANAGED = 'slipway.io/managed';

export function wanted(resource: Resource, metadata: ObjectMeta, body?: object): Wanted {
  return {
    resource,
    object: manifestOf(resource, { ...metadata, labels: { ...metadata.labels, [MANAGED]: 'true' } }, body),
  };
}

export function idOf({ resource, object }: Wanted): string {
  return `${resource.kind} ${keyOf(object.metadata)}`;
}

/** Whether `actual` has every field of `desired`. The server adds defaults, and drops empty maps and lists. */
function contains(actual: unknown, desired: unknown): boolean {
  if (typeof desired !== 'object' || desired === null) return desired === undefined || actual === desired;
  if (typeof actual !== 'object' || actual === null) return Object.keys(desired).length === 0;
  if (Array.isArray(desired) && (!Array.isArray(actual) || actual.length !== desired.length)) return false;
  return Object.entries(desired).every(([field, value]) => contains(Reflect.get(actual, field), value));
}

/** Watches the live counterpart of each wanted object; a change to one reconciles `keyFor` it. */
export class Applier {
  readonly #context: Context;
  readonly #informers = new Map<Resource, Informer<KubeObject>>();

  constructor(context: Context, objects: readonly Wanted[], keyFor: (id: string) => string) {
    this.#context = context;
    for (const resource of new Set(objects.map((entry) => entry.resource))) {
      const informer = context.cache.informer(resource, { labelSelector: MANAGED });
      this.#informers.set(
        resource,
        context.watch(informer, ({ metadata }) => [keyFor(`${resource.kind} ${keyOf(metadata)}`)]),
      );
    }
  }

  /** Applies the object, unless it already is as wanted. */
  async ensure({ resource, object }: Wanted): Promise<void> {
    const informer = this.#informers.get(resource);
    if (contains(informer?.get(keyOf(object.metadata)), object)) return;
    const applied = await this.#context.client.apply(resource, object);
    informer?.assume(applied);
  }
}
