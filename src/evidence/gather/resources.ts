import { dump } from 'js-yaml';
import { type KubeObject, keyOf, type Resource } from '../../api/meta.ts';
import * as api from '../../api/resources.ts';
import { groupFolder } from '../files/layout.ts';
import { isPlatformNamespace } from '../kinds.ts';
import type { Listed, Wanted } from '../live/list-kinds.ts';
import type { GatheredFile } from './archive.ts';
import { scrubObject } from './scrub.ts';

// No rule reads these, but whoever opens the archive will want them. Secrets are never asked for, nor MachineConfigs,
// which hold whole files of the hosts.
export const CLUSTER_CONTEXT: readonly Wanted[] = [api.Namespaces, api.Schedulers, api.Consoles].map((resource) => ({
  resource,
}));
const NAMESPACE_CONTEXT: readonly Resource[] = [
  api.Deployments,
  api.namespaced('apps/v1', 'DaemonSet'),
  api.namespaced('apps/v1', 'StatefulSet'),
  api.Services,
  api.ConfigMaps,
  api.Events,
];
/** What users run in their own namespaces is theirs. Only their disruption budgets bear on the cluster. */
const PLATFORM_ONLY: readonly Resource[] = [api.Pods, api.Events, api.Namespaces];

export function namespaceContext(lists: readonly Listed<Wanted>[]): Wanted[] {
  return objectsOf(api.Namespaces, lists).flatMap(({ metadata }) =>
    NAMESPACE_CONTEXT.map((resource) => ({ resource, namespace: metadata.name })),
  );
}

/** The objects of a kind that go into the archive. Lists overlap, and the first word on an object stands. */
export function objectsOf<T extends KubeObject>(resource: Resource<T>, lists: readonly Listed<Wanted>[]): T[] {
  const objects = new Map<string, KubeObject>();
  for (const object of lists.flatMap(({ kind, items }) => (kind.resource === resource ? items : []))) {
    const { name, namespace = name } = object.metadata;
    if (PLATFORM_ONLY.includes(resource) && !isPlatformNamespace(namespace)) continue;
    if (!objects.has(keyOf(object.metadata))) objects.set(keyOf(object.metadata), object);
  }
  return [...objects.values()] as T[];
}

/** A list for each kind and namespace. An empty one is written too, since it shows that there is no such object. */
export function* resourceFiles(lists: readonly Listed<Wanted>[]): Generator<GatheredFile> {
  for (const resource of new Set(lists.map(({ kind }) => kind.resource))) {
    const files = new Map<string, KubeObject[]>();
    for (const { kind } of lists) {
      if (kind.resource !== resource || resource.namespaced !== (kind.namespace !== undefined)) continue;
      files.set(listPath(resource, kind.namespace), []);
    }
    for (const object of objectsOf(resource, lists)) {
      const path = listPath(resource, object.metadata.namespace);
      files
        .set(path, files.get(path) ?? [])
        .get(path)
        ?.push(scrubObject(object));
    }
    for (const [path, items] of files) {
      yield { path, content: yaml({ apiVersion: resource.apiVersion, items, kind: `${resource.kind}List` }) };
    }
  }
  for (const namespace of objectsOf(api.Namespaces, lists)) {
    const { name } = namespace.metadata;
    yield { path: `namespaces/${name}/${name}.yaml`, content: yaml(scrubObject(namespace)) };
  }
}

function listPath(resource: Resource, namespace: string | undefined): string {
  const scope = namespace === undefined ? 'cluster-scoped-resources' : `namespaces/${namespace}`;
  return `${scope}/${groupFolder(resource)}/${resource.plural}.yaml`;
}

function yaml(document: unknown): string {
  return `---\n${dump(document, { lineWidth: -1, noRefs: true, seqNoIndent: true })}`;
}
