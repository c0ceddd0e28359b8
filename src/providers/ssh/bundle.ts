// All that a bare host needs in order to become a node, as one tar archive to unpack at its root.
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { AgentConfig } from '../../node/agent/config.ts';
import { HostPath } from '../../node/agent/layout.ts';
import { builtInImages } from '../../node/images/built-in.ts';
import { isConsoleImage } from '../../node/images/names.ts';
import { DNS_PROGRAM, NODE_PROGRAMS, PROGRAMS } from '../../release/programs.ts';
import { entryFile } from '../../system/self.ts';
import { type Archive, withArchive } from './archive.ts';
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

export async function withBundle<T>(
  { clusterID, config, binDir, images: given, extra = new Map() }: Bundle,
  scratch: string,
  use: (archive: Archive) => Promise<T>,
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
