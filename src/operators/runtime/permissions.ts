// The words in which an operator declares what it may ask of the API server.
import { groupOf, type Resource } from '../../api/meta.ts';

type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'approve' | 'bind' | 'escalate';

/** Also what it takes to use an informer. */
export const READ: readonly Verb[] = ['get', 'list', 'watch'];
/** What `apply` and `createAtOnce` take. */
export const APPLY: readonly Verb[] = ['create', 'patch'];

interface Limits {
  /** The whole cluster, if absent. */
  readonly namespace?: string;
  readonly subresource?: string;
  /** Only the objects of these names. A plain `create` names none, so it cannot be limited in this way. */
  readonly names?: readonly string[];
}

/** A rule of Kubernetes' RBAC, and the namespace in which it holds. */
export interface Permission {
  readonly namespace?: string;
  readonly rule: object;
}

export function may(verbs: readonly Verb[], resource: Resource, limits: Limits = {}): Permission {
  const { namespace, subresource, names } = limits;
  const resources = [subresource ? `${resource.plural}/${subresource}` : resource.plural];
  return { namespace, rule: { apiGroups: [groupOf(resource.apiVersion)], resources, resourceNames: names, verbs } };
}

/** For a path that is no resource, such as `/readyz`. */
export function mayAsk(path: string): Permission {
  return { rule: { nonResourceURLs: [path], verbs: ['get'] } };
}
