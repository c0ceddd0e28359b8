import { join } from 'node:path';
import pMap from 'p-map';
import type { Manifest } from '../api/meta.ts';
import { MACHINE_NAMESPACE } from '../api/names.ts';
import * as api from '../api/resources.ts';
import { isStatus } from '../kube/api-error.ts';
import type { Client } from '../kube/client.ts';
import { discover } from '../kube/discovery.ts';
import { SECOND } from '../system/duration.ts';
import { type InputProblem, InvalidInput, messageOf } from '../system/errors.ts';
import { backoff, pause } from '../system/waiting.ts';
import type { ClusterDirectory } from './directory.ts';
import type { ManifestFile } from './read-manifests.ts';

/** How long a kind, a namespace or a service account that a manifest needs may take to appear. */
const PATIENCE = 30 * SECOND;
/** Its own field manager, so that applying a manifest again takes back no field that a controller has set. */
const MANAGER = 'slipway-installer';

/** A host that came before its Secret would be in error, and a set that came before its masters would make others. */
function turnOf({ kind, metadata }: Manifest): number {
  if (kind === api.Secrets.kind && metadata.namespace === MACHINE_NAMESPACE) return 1;
  const turns = {
    [api.Namespaces.kind]: 0,
    [api.Crds.kind]: 0,
    [api.BareMetalHosts.kind]: 2,
    [api.ControlPlaneMachineSets.kind]: 4,
  };
  return turns[kind] ?? 3;
}

async function applyOne(client: Client, manifest: Manifest): Promise<void> {
  const resource = await discover(client, manifest);
  const namespace = resource.namespaced ? (manifest.metadata.namespace ?? 'default') : undefined;
  await client.apply(resource, { ...manifest, metadata: { ...manifest.metadata, namespace } }, MANAGER);
  // The one kind whose status is the installer's to give.
  if (manifest.kind === api.Infrastructures.kind && manifest.status)
    await client.patch(resource, manifest.metadata, { status: manifest.status }, 'status');
}

/** Gives the server's objection, if it has a lasting one. What the manifest needs and is missing is waited for. */
async function applyPatiently(
  client: Client,
  manifest: Manifest,
  patientUntil: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  for (let failures = 1; ; failures++) {
    try {
      await applyOne(client, manifest);
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      // A field that the kind does not have is reported as an internal error.
      if (isStatus(error, 400, 413, 422) || messageOf(error).includes('failed to create typed patch object'))
        return messageOf(error);
      if (!isStatus(error, 0) && Date.now() > patientUntil) return messageOf(error);
    }
    await pause(backoff(failures, 50, failures < 20 ? 100 : SECOND), signal);
  }
}

/** Applies the files' objects, and throws every refusal at once, each with its file. */
export async function applyManifests(
  client: Client,
  dir: ClusterDirectory,
  files: readonly Pick<ManifestFile, 'file' | 'objects'>[],
  signal: AbortSignal,
): Promise<void> {
  const patientUntil = Date.now() + PATIENCE;
  const problems: InputProblem[] = [];
  const entries = files.flatMap(({ file, objects }) => objects.map((manifest) => ({ file, manifest })));
  for (const turn of [0, 1, 2, 3, 4]) {
    await pMap(
      entries.filter(({ manifest }) => turnOf(manifest) === turn),
      async ({ file, manifest }) => {
        const message = await applyPatiently(client, manifest, patientUntil, signal);
        if (message)
          problems.push({ file: join(dir.path, file), path: `${manifest.kind} ${manifest.metadata.name}`, message });
      },
      { concurrency: 32 },
    );
  }
  if (problems.length > 0) throw new InvalidInput('ManifestRefused', problems);
}
