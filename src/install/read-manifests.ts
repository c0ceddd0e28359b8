import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml';
import * as z from 'zod';
import type { Manifest } from '../api/meta.ts';
import { type InputProblem, InvalidInput, messageOf } from '../system/errors.ts';
import { listFolder } from '../system/files.ts';
import type { ClusterDirectory } from './directory.ts';
import { digest } from './generated-files.ts';

export const MANIFEST_FOLDERS = ['manifests', 'openshift'];
const MOST_BYTES = 16 * 2 ** 20;

export interface ManifestFile {
  /** Relative to the cluster directory. */
  readonly file: string;
  readonly digest: string;
  readonly objects: readonly Manifest[];
}

const manifest = z.looseObject({
  apiVersion: z.string().regex(/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string().min(1), namespace: z.string().optional() }),
});
const list = z.object({ kind: z.string().endsWith('List'), items: z.array(z.unknown()) });

/** Aliases can make a small file stand for an enormous object, which only walking it shows. */
function refuseExpansion(documents: unknown[]): void {
  let budget = MOST_BYTES;
  JSON.stringify(documents, (_key, value: unknown) => {
    budget -= typeof value === 'string' ? value.length + 1 : 4;
    if (budget < 0) throw new Error('its aliases expand to more than 16 MiB');
    return value;
  });
}

async function readOne(dir: ClusterDirectory, file: string, problems: InputProblem[]): Promise<ManifestFile[]> {
  const path = join(dir.path, file);
  try {
    const info = await stat(path);
    if (!info.isFile() || info.size > MOST_BYTES) throw new Error('it is not a file of at most 16 MiB');
    const text = new TextDecoder().decode(await readFile(path));
    const documents = loadAll(text, { schema: CORE_SCHEMA.withTags(mergeTag) }).filter((document) => document !== null);
    refuseExpansion(documents);
    const objects = documents
      .flatMap((document) => list.safeParse(document).data?.items ?? [document])
      .flatMap((item) => {
        const { data, error } = manifest.safeParse(item);
        for (const issue of error?.issues ?? [])
          problems.push({ file: path, path: issue.path.join('.'), message: issue.message });
        return data ?? [];
      });
    return [{ file, digest: digest(text), objects }];
  } catch (error) {
    // The reason alone: the full message quotes the file, which may be a Secret.
    const where =
      error instanceof YAMLException
        ? { line: (error.mark?.line ?? 0) + 1, message: error.reason }
        : { message: messageOf(error) };
    problems.push({ file: path, path: '', ...where });
    return [];
  }
}

/** Reads every manifest in the cluster directory, generated or the user's own, and throws all their mistakes at once. */
export async function readManifests(dir: ClusterDirectory): Promise<ManifestFile[]> {
  const problems: InputProblem[] = [];
  const files: ManifestFile[] = [];
  for (const folder of MANIFEST_FOLDERS) {
    for (const name of await listFolder(join(dir.path, folder))) {
      if (/^[^.].*\.(ya?ml|json)$/i.test(name)) files.push(...(await readOne(dir, `${folder}/${name}`, problems)));
    }
  }
  if (problems.length > 0) throw new InvalidInput('InvalidManifest', problems);
  return files;
}
