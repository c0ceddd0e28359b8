import { dump } from 'js-yaml';
import { groupOf, type KubeObject, keyOf, type Resource } from '../../api/meta.ts';
import * as api from '../../api/resources.ts';
import { groupFolder } from '../files/layout.ts';
import { isPlatformNamespace } from '../kinds.ts';
import type { Listed, Wanted } from '../live/list-kinds.ts';
import { DIAGNOSED_KINDS } from '../wanted.ts';
import type { GatheredFile } from './archive.ts';
import { scrubObject } from './scrub.ts';

// No rule reads these, but whoever opens the archive will want them. Secrets are never asked for, nor MachineConfigs,
// which hold whole files of the hosts.
const CLUSTER_CONTEXT: readonly Wanted[] = [api.Namespaces, api.Schedulers, api.Consoles].map((resource) => ({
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

/** omc knows a custom kind only by its definition. */
export function clusterWide(): Wanted[] {
  const kinds = [...DIAGNOSED_KINDS, ...CLUSTER_CONTEXT];
  const definitions = kinds
    .filter(({ resource }) => /(openshift|metal3)\.io$/.test(groupOf(resource.apiVersion)))
    .map(({ resource }) => ({
      resource: api.Crds,
      fieldSelector: `metadata.name=${resource.plural}.${groupOf(resource.apiVersion)}`,
    }));
  return [...kinds, ...definitions];
}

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

export function* resourceFiles(lists: readonly Listed<Wanted>[]): Generator<GatheredFile> {
  for (const resource of new Set(lists.map(({ kind }) => kind.resource))) {
    if (resource !== api.Namespaces && resource !== api.Crds) {
      yield* listFiles(resource, lists);
      continue;
    }
    for (const object of objectsOf(resource, lists)) {
      const { name } = object.metadata;
      const folder = resource === api.Namespaces ? `namespaces/${name}` : placeOf(resource, undefined);
      yield { path: `${folder}/${name}.yaml`, content: yaml(scrubObject(object)) };
    }
  }
}

/** A list for each namespace. An empty one is written too, since it shows that there is no such object. */
function* listFiles(resource: Resource, lists: readonly Listed<Wanted>[]): Generator<GatheredFile> {
  const asked = lists.filter(({ kind }) => kind.resource === resource).map(({ kind }) => kind.namespace);
  const byNamespace = new Map(
    asked
      .filter((namespace) => namespace !== undefined || !resource.namespaced)
      .map((namespace): [string | undefined, KubeObject[]] => [namespace, []]),
  );
  for (const object of objectsOf(resource, lists)) {
    const objects = byNamespace.get(object.metadata.namespace) ?? [];
    objects.push(object);
    byNamespace.set(object.metadata.namespace, objects);
  }
  for (const [namespace, objects] of byNamespace) {
    const list = { apiVersion: resource.apiVersion, items: objects.map(scrubObject), kind: `${resource.kind}List` };
    yield { path: `${placeOf(resource, namespace)}.yaml`, content: yaml(list) };
  }
}

function placeOf(resource: Resource, namespace: string | undefined): string {
  const scope = namespace === undefined ? 'cluster-scoped-resources' : `namespaces/${namespace}`;
  return `${scope}/${groupFolder(resource)}/${resource.plural}`;
}

function yaml(document: unknown): string {
  return `---\n${dump(document, { lineWidth: -1, noRefs: true, seqNoIndent: true })}`;
}
