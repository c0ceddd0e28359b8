import type { KubeObject } from '../api/meta.ts';
import { Events } from '../api/resources.ts';
import { timestamp } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import type { Environment } from './controller.ts';

export interface Happening {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

/** Records an Event about an object. Events are a courtesy, so the caller neither waits for it nor fails with it. */
export function recordEvent(
  { client, log }: Environment,
  { apiVersion, kind, metadata }: KubeObject,
  happening: Happening,
): void {
  const { name, namespace, uid } = metadata;
  const now = timestamp(Date.now());
  client
    .create(Events, {
      metadata: { name: '', generateName: `${name}-`, namespace: namespace ?? 'default' },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      source: { component: 'slipway' },
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
      ...happening,
    })
    .catch((error: unknown) => log.debug(`event ${happening.reason} on ${name}: ${messageOf(error)}`));
}
