import type { Manifest, Resource } from '../api/meta.ts';
import { ApiError } from './api-error.ts';
import { apiPath, type Client } from './client.ts';

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean }[];
}

/** Asks the server where a manifest's kind lives. A kind that it does not serve (yet) is a 404. */
export async function discover(client: Client, { apiVersion, kind }: Manifest): Promise<Resource> {
  const { resources } = await client.request<ResourceList>('GET', apiPath(apiVersion));
  const found = resources.find((resource) => resource.kind === kind && !resource.name.includes('/'));
  if (!found) throw new ApiError(404, `the server has no kind ${kind} in ${apiVersion}`);
  return { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
}
