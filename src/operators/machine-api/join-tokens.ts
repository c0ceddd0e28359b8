import { createHash } from 'node:crypto';
import type { Secret } from '../../api/core.ts';
import type { Machine } from '../../api/machine.ts';
import { keyOf, type Manifest, manifestOf } from '../../api/meta.ts';
import { Annotation, JOINING_GROUP, MACHINE_NAMESPACE } from '../../api/names.ts';
import { Machines, Secrets } from '../../api/resources.ts';
import { unlessStatus } from '../../kube/api-error.ts';
import type { Cache } from '../../kube/cache.ts';
import type { Client } from '../../kube/client.ts';
import type { Controller } from '../../kube/controller.ts';
import type { Informer } from '../../kube/informer.ts';
import type { Index } from '../../kube/store.ts';
import { randomText } from '../../system/random.ts';

const NAMESPACE = 'kube-system';
const JOIN_TOKEN = 'slipway.io/join-token';
const USER_PREFIX = 'system:bootstrap:';

export function newToken(id = randomText(6)): string {
  return `${id}.${randomText(16)}`;
}

/** The Secret that makes a token valid, and binds it to one Machine. */
export function tokenSecret(token: string, machine: string): Manifest {
  const [id, secret] = token.split('.');
  const metadata = {
    namespace: NAMESPACE,
    name: `bootstrap-token-${id}`,
    labels: { [JOIN_TOKEN]: 'true' },
    annotations: { [Annotation.machine]: keyOf({ namespace: MACHINE_NAMESPACE, name: machine }) },
  };
  const stringData = {
    'token-id': id,
    'token-secret': secret,
    'usage-bootstrap-authentication': 'true',
    'auth-extra-groups': JOINING_GROUP,
  };
  return manifestOf(Secrets, metadata, { type: 'bootstrap.kubernetes.io/token', stringData });
}

/**
 * The Machine's one token. Its public half follows from the Machine, so that asking again, after a lost reply or a
 * failed launch, finds the same Secret. One that happens to be another Machine's is passed over.
 */
export async function tokenFor(client: Client, tokens: Informer<Secret>, { metadata }: Machine): Promise<string> {
  for (let attempt = 0; ; attempt++) {
    const id = createHash('sha256').update(`${metadata.uid}/${attempt}`).digest('hex').slice(0, 6);
    const fresh = tokenSecret(newToken(id), metadata.name);
    const secret =
      (await unlessStatus(409, client.create(Secrets, fresh))) ?? (await client.get(Secrets, fresh.metadata));
    if (secret && boundMachine(secret) === keyOf(metadata))
      return `${id}.${Buffer.from(tokens.assume(secret).data?.['token-secret'] ?? '', 'base64').toString()}`;
  }
}

export function joinTokens(cache: Cache): Informer<Secret> {
  return cache.informer(Secrets, { namespace: NAMESPACE, labelSelector: JOIN_TOKEN });
}

export function machinesOf(cache: Cache): Informer<Machine> {
  return cache.informer(Machines, { namespace: MACHINE_NAMESPACE });
}

/** The key of the Machine that a token is bound to. */
export function boundMachine({ metadata }: Secret): string {
  return metadata.annotations?.[Annotation.machine] ?? '';
}

/** The user as whom the token's holder is known to the API server. */
export function tokenUser({ metadata }: Secret): string {
  return metadata.name.replace('bootstrap-token-', USER_PREFIX);
}

export const tokensByUser: Index<Secret> = (token) => [tokenUser(token)];
export const tokensByMachine: Index<Secret> = (token) => [boundMachine(token)];

/** Ends each token once its Machine has joined, has failed or is gone. */
export const joinTokenController: Controller = {
  name: 'JoinTokens',
  concurrency: 16,
  setup: ({ client, cache, watch }) => {
    const machines = watch(machinesOf(cache));
    const tokens = watch(joinTokens(cache), (token) => [boundMachine(token)]);
    return async (key) => {
      const held = tokens.find(tokensByMachine, key);
      if (held.length === 0) return undefined;
      // The token may have been seen before its Machine, so only the server can say that there is none.
      const name = key.slice(key.indexOf('/') + 1);
      const machine = machines.get(key) ?? (await client.get(Machines, { namespace: MACHINE_NAMESPACE, name }));
      if (machine && !machine.status?.nodeRef && machine.status?.phase !== 'Failed') return undefined;
      for (const token of held) await client.delete(Secrets, token.metadata);
      return undefined;
    };
  },
};
