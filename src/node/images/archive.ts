import { text } from 'node:stream/consumers';
import { normalize } from 'node:path';
import { list } from 'tar';
import * as z from 'zod';
import { IMAGE_NAME_ANNOTATION } from './oci.ts';

const LISTING_LIMIT = 4 * 2 ** 20;
/** Has a registry and a tag or digest, which is the only form in which the kubelet looks an image up. */
const FULL_NAME = /^(localhost|[\w.-]+\.[\w-]+|[\w.-]+(?=:))(:\d+)?\/[\w./-]+(:[\w.-]+|@\w+:\w+)$/;

const ociIndex = z.object({
  manifests: z.array(z.object({ annotations: z.record(z.string(), z.string()).nullish() })),
});
const dockerManifest = z.array(z.object({ RepoTags: z.array(z.string().regex(/^[\w.:/@-]+$/)).nullish() }));

/** The names that containerd will give the images in an archive. It throws if a pod could not name any of them. */
export async function imageNamesIn(archive: string): Promise<string[]> {
  const listings = new Map<string, Promise<string>>();
  await list({
    file: archive,
    strict: true,
    noResume: true,
    onReadEntry(entry) {
      const path = normalize(entry.path);
      if (['index.json', 'manifest.json'].includes(path) && entry.size < LISTING_LIMIT) listings.set(path, text(entry));
      else entry.resume();
    },
  });
  const names = namesIn(await listings.get('index.json'), await listings.get('manifest.json'));
  if (names.length === 0) throw new Error('no image in it has a full name, such as docker.io/library/app:1');
  return [...new Set(names)];
}

/** containerd reads an archive that is in both formats as OCI. */
function namesIn(index: string | undefined, manifest: string | undefined): string[] {
  if (index !== undefined) {
    return parse(ociIndex, 'index.json', index)
      .manifests.map(
        ({ annotations }) =>
          annotations?.[IMAGE_NAME_ANNOTATION] ?? annotations?.['org.opencontainers.image.ref.name'] ?? '',
      )
      .filter((name) => FULL_NAME.test(name));
  }
  if (manifest === undefined) throw new Error('it has neither index.json nor manifest.json');
  return parse(dockerManifest, 'manifest.json', manifest).flatMap(({ RepoTags }) => RepoTags ?? []);
}

function parse<T>(schema: z.ZodType<T>, file: string, content: string): T {
  try {
    return schema.parse(JSON.parse(content));
  } catch (cause) {
    throw new Error(`its ${file} is not a list of images`, { cause });
  }
}
