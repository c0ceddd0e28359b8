import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { copyFile, mkdir, readdir, rename, stat, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { create } from 'tar';

export interface ImageSpec {
  /** In full, as containerd stores it: `docker.io/library/name:tag`. */
  readonly name: string;
  /** From each path in the image to the file on this machine that it is a copy of. */
  readonly files: Readonly<Record<string, string>>;
  /** From each symbolic link in the image to its target. */
  readonly links: Readonly<Record<string, string>>;
  readonly config: { readonly Cmd: readonly string[]; readonly Env: readonly string[]; readonly User: string };
}

interface Descriptor {
  readonly mediaType: string;
  readonly digest: string;
  readonly size: number;
}

export const IMAGE_NAME_ANNOTATION = 'io.containerd.image.name';
const MEDIA = 'application/vnd.oci.image';
const ARCHITECTURES: Readonly<Record<string, string>> = { x64: 'amd64', ppc64: 'ppc64le' };

/** Writes an OCI archive of one uncompressed layer, which is the cheapest to import. `work` is an empty folder. */
export async function writeImage(spec: ImageSpec, work: string, archive: string): Promise<void> {
  const [root, layout, draft] = [join(work, 'root'), join(work, 'layout'), join(work, 'blob')];
  const blobs = join(layout, 'blobs', 'sha256');
  await mkdir(blobs, { recursive: true });

  async function keepDraft(type: string): Promise<Descriptor> {
    const hash = createHash('sha256');
    await pipeline(createReadStream(draft, { highWaterMark: 2 ** 20 }), hash);
    const [hex, { size }] = [hash.digest('hex'), await stat(draft)];
    await rename(draft, join(blobs, hex));
    return { mediaType: `${MEDIA}.${type}`, digest: `sha256:${hex}`, size };
  }
  async function keepJson(kind: string, document: object): Promise<Descriptor> {
    await writeFile(draft, JSON.stringify(document));
    return keepDraft(`${kind}.v1+json`);
  }

  await stage(spec, root);
  await pack(root, draft);
  const layer = await keepDraft('layer.v1.tar');
  const config = await keepJson('config', {
    architecture: ARCHITECTURES[process.arch] ?? process.arch,
    os: 'linux',
    config: spec.config,
    rootfs: { type: 'layers', diff_ids: [layer.digest] },
  });
  const mediaType = `${MEDIA}.manifest.v1+json`;
  const manifest = await keepJson('manifest', { schemaVersion: 2, mediaType, config, layers: [layer] });
  const manifests = [{ ...manifest, annotations: { [IMAGE_NAME_ANNOTATION]: spec.name } }];
  await writeFile(join(layout, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests }));
  await writeFile(join(layout, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
  await pack(layout, archive);
}

async function stage({ files, links }: ImageSpec, root: string): Promise<void> {
  const place = async (path: string): Promise<string> => {
    await mkdir(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  for (const [path, source] of Object.entries(files)) await copyFile(source, await place(path));
  for (const [path, target] of Object.entries(links)) await symlink(target, await place(path));
}

async function pack(folder: string, file: string): Promise<void> {
  await create(
    {
      cwd: folder,
      file,
      portable: true,
      noMtime: true,
      strict: true,
      // Any user in a container can read and run every file, whatever this machine's umask.
      filter(_path, stats) {
        stats.mode = ((stats.mode ?? 0) & ~0o7777) | 0o755;
        return true;
      },
    },
    (await readdir(folder)).sort(),
  );
}
