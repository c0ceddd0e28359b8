import { type KubeObject, keyOf, type ObjectName, type Resource } from '../api/meta.ts';
import { messageOf, SlipwayError } from '../system/errors.ts';
import { scoped } from '../system/waiting.ts';
import type { Client } from './client.ts';
import { Informer } from './informer.ts';

/**
 * Watches one object until `pick` finds something in it, and throws if the signal or `timeoutMs` comes first.
 * `known` is a recent state of it, which saves reading it.
 */
export function awaitObject<T extends KubeObject, R>(
  client: Client,
  resource: Resource<T>,
  name: ObjectName,
  pick: (object: T) => R | undefined | false,
  { signal, timeoutMs, known }: { signal: AbortSignal; timeoutMs?: number; known?: T },
): Promise<R> {
  return scoped(signal, timeoutMs, async (scope, end) => {
    const informer = new Informer(client, resource, {
      namespace: name.namespace,
      fieldSelector: `metadata.name=${name.name}`,
    });
    let found: R | undefined | false;
    informer.subscribe((object) => {
      found ||= object && pick(object);
      if (found) end();
    });
    if (known) informer.startFrom(known);
    await informer.run(scope);
    if (found) return found;
    const reason = messageOf(informer.error ?? scope.reason);
    throw new SlipwayError('WaitEnded', `waiting for ${resource.kind} ${keyOf(name)}: ${reason}`, {
      cause: informer.error,
    });
  });
}
