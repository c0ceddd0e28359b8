import pMap from 'p-map';
import type { KubeObject } from '../../api/meta.ts';
import { ApiError, isStatus } from '../../kube/api-error.ts';
import type { Client } from '../../kube/client.ts';
import { formatDuration, SECOND } from '../../system/duration.ts';
import { hasCode, messageOf } from '../../system/errors.ts';
import { aborted, scoped } from '../../system/waiting.ts';
import type { EvidenceKind } from '../kinds.ts';

export type Wanted = Pick<EvidenceKind, 'resource' | 'namespace' | 'fieldSelector'>;

export interface Listed<K extends Wanted> {
  readonly kind: K;
  readonly items: KubeObject[];
}

export interface Survey<K extends Wanted> {
  /** A kind that the server lacks is neither here nor under `unchecked`. */
  readonly lists: Listed<K>[];
  readonly unchecked: string[];
  /** Why the API server is of no use, if so. */
  readonly unreachable?: string;
}

const FIRST_ANSWER = 5 * SECOND;
/** For each request. An API server that has lost etcd still tells its version, and then hangs on every list. */
export const REQUEST_TIMEOUT = 15 * SECOND;

/** Lists each kind, and says why where it cannot. It sends nothing but GET requests. */
export async function listKinds<K extends Wanted>(client: Client, kinds: readonly K[]): Promise<Survey<K>> {
  const refusal = await probe(client);
  if (refusal !== undefined) return { lists: [], unchecked: [], unreachable: refusal };
  const outcomes = await pMap(kinds, (kind) => listKind(client, kind), { concurrency: 32 });
  const lists = outcomes.filter((outcome) => 'items' in outcome);
  const failures = outcomes.filter((outcome) => 'error' in outcome).filter(({ error }) => !isStatus(error, 404));
  const outage = failures.find(({ error }) => !isStatus(error, 403));
  if (lists.length === 0 && outage) return { lists, unchecked: [], unreachable: reasonOf(outage.error) };
  const anonymous = failures.find(({ error }) => messageOf(error).includes('"system:anonymous"'));
  if (lists.length === 0 && anonymous) return { lists, unchecked: [], unreachable: UNAUTHORIZED };
  return { lists, unchecked: [...new Set(failures.map(({ kind, error }) => `${describe(kind)}: ${reasonOf(error)}`))] };
}

async function listKind<K extends Wanted>(client: Client, kind: K): Promise<Listed<K> | { kind: K; error: unknown }> {
  const { resource, namespace, fieldSelector } = kind;
  try {
    return { kind, items: (await client.list(resource, { namespace, fieldSelector })).items };
  } catch (error) {
    return { kind, error };
  }
}

/** Gives the reason if the server does not answer, or does not know the caller. */
function probe(client: Client): Promise<string | undefined> {
  return scoped(new AbortController().signal, FIRST_ANSWER, async (signal) => {
    const silence = aborted(signal).then(() => `it did not answer within ${formatDuration(FIRST_ANSWER)}`);
    const answer = client.request('GET', '/version').then(
      () => undefined,
      (error: unknown) => (isStatus(error, 403) ? undefined : reasonOf(error)),
    );
    return Promise.race([answer, silence]);
  });
}

const UNAUTHORIZED = 'it refuses the credentials (Unauthorized)';

export function reasonOf(error: unknown): string {
  if (isStatus(error, 401)) return UNAUTHORIZED;
  if (isStatus(error, 403)) return 'forbidden';
  if (error instanceof SyntaxError) return 'its answer is not that of a Kubernetes API server';
  const cause = error instanceof ApiError && error.status === 0 ? error.cause : error;
  if (hasCode(cause, 'UND_ERR_HEADERS_TIMEOUT', 'UND_ERR_BODY_TIMEOUT')) {
    return `it did not answer within ${formatDuration(REQUEST_TIMEOUT)}`;
  }
  return messageOf(cause).trim().split('\n', 1)[0]?.slice(0, 300) ?? '';
}

function describe({ resource, namespace }: Wanted): string {
  return namespace === undefined ? resource.plural : `${resource.plural} in ${namespace}`;
}
