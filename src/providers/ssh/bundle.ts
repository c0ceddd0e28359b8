// All that a bare host needs in order to become a node, as one tar archive to unpack at its root.
import { mkdir, mkdtemp, readdir, rm, stat, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { create } from 'tar';
import type { AgentConfig } from '../../node/agent/config.ts';
import { HostPath } from '../../node/agent/layout.ts';
import { builtInImages } from '../../node/images/built-in.ts';
import { isConsoleImage } from '../../node/images/names.ts';
import { DNS_PROGRAM, NODE_PROGRAMS, PROGRAMS } from '../../release/programs.ts';
import { writePrivate } from '../../system/files.ts';
import { entryFile } from '../../system/self.ts';
import { InstalledPath, UNIT, UNIT_FILE } from './unit.ts';

export interface Bundle {
  readonly clusterID: string;
  readonly config: AgentConfig;
  readonly binDir: string;
  /** The archives of the built-in images, if they are not to be built here. */
  readonly images?: readonly string[];
  /** Files for the host, by their path on it, from the given paths here. */
  readonly extra?: ReadonlyMap<string, string>;
}

/** What to run on the host once the archive is unpacked. */
export const START_COMMAND = `systemctl daemon-reload && systemctl enable ${UNIT} && systemctl restart ${UNIT}`;

/** Every file under `source`, by the path that it gets under `target`. */
export async function filesUnder(source: string, target: string): Promise<[string, string][]> {
  const files: [string, string][] = [];
  for (const path of await readdir(source, { recursive: true })) {
    if ((await stat(join(source, path))).isFile()) files.push([join(target, path), join(source, path)]);
  }
  return files;
}

/**
 * Hands `use` a tar stream of the given files and texts, by their paths on the host. It names no folder, so
 * unpacking it changes none of the host's own.
 */
export async function withArchive<T>(
  scratch: string,
  files: ReadonlyMap<string, string>,
  texts: Readonly<Record<string, string>>,
  use: (archive: Readable) => Promise<T>,
): Promise<T> {
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const stage = await mkdtemp(join(scratch, 'archive-'));
  try {
    for (const [path, source] of files) {
      await mkdir(dirname(join(stage, path)), { recursive: true });
      await symlink(source, join(stage, path));
    }
    for (const [path, text] of Object.entries(texts)) await writePrivate(join(stage, path), text);
    const names = [...Object.keys(texts), ...files.keys()].map((path) => path.slice(1));
    // By default it reads 16 MiB at a time, and getting that much fresh memory costs as much as the copy.
    const archive = create({ cwd: stage, follow: true, portable: true, noMtime: true, maxReadSize: 2 ** 20 }, names);
    return await use(Readable.from(archive, { objectMode: false }));
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}

export async function withBundle<T>(
  { clusterID, config, binDir, images: given, extra = new Map() }: Bundle,
  scratch: string,
  use: (archive: Readable) => Promise<T>,
): Promise<T> {
  const isMaster = config.controlPlane !== undefined;
  const programs = isMaster ? PROGRAMS : [...NODE_PROGRAMS, DNS_PROGRAM];
  const images =
    given?.filter((image) => isMaster || !isConsoleImage(image)) ??
    (await builtInImages(config.join.release, isMaster));
  const files = new Map([
    [InstalledPath.node, process.execPath],
    ...(await filesUnder(dirname(entryFile()), InstalledPath.app)),
    ...programs.map((name): [string, string] => [join(HostPath.bin, name), join(binDir, name)]),
    ...images.map((image): [string, string] => [join(HostPath.releaseImages, basename(image)), image]),
    ...extra,
  ]);
  const texts = {
    [InstalledPath.membership]: `${clusterID}\n`,
    [InstalledPath.config]: JSON.stringify(config, null, 2),
    [InstalledPath.unit]: UNIT_FILE,
    [InstalledPath.log]: '',
  };
  return withArchive(scratch, files, texts, use);
}
