import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { type ImportResults, listArchives } from '../../../node/agent/image-loader.ts';
import { HostPath } from '../../../node/agent/layout.ts';
import { imageNamesIn } from '../../../node/images/archive.ts';
import { formatDuration } from '../../../system/duration.ts';
import { messageOf, SlipwayError } from '../../../system/errors.ts';
import { readJson, writeJson } from '../../../system/files.ts';
import { isRunning } from '../../../system/processes.ts';
import { pause } from '../../../system/waiting.ts';
import { runningHosts } from './host.ts';

export interface ImageTarget {
  readonly owner: string;
  readonly platformDir: string;
  /** Holds each host's disk, under the host's name. */
  readonly disks: string;
}

export interface ImportedImages {
  readonly images: readonly string[];
  /** The hosts that have them now. Any other gets them when it boots. */
  readonly hosts: readonly string[];
}

const GZIP = Buffer.from([0x1f, 0x8b]);

/** Every host sees this folder, and imports each `.tar` in it: now, or when it next boots. */
export function imageFolder(platformDir: string): string {
  return join(platformDir, 'images');
}

/** Adds an archive's images to the cluster, and returns once every running host has them. */
export async function importImages(source: string, target: ImageTarget, timeoutMs: number): Promise<ImportedImages> {
  const folder = imageFolder(target.platformDir);
  const { archive, images } = await store(source, folder);
  const { hosts, refusals } = await importedByHosts(basename(archive), target, timeoutMs);
  if (refusals.length > 0) {
    await discard(archive);
    throw new SlipwayError('ImageRefused', [`containerd could not import ${source}:`, ...refusals].join('\n  '));
  }
  for (const older of (await listArchives(folder)).filter((other) => other < archive)) {
    const names = await readJson<string[]>(namesFile(older));
    if (names?.every((name) => images.includes(name))) await discard(older);
  }
  return { images, hosts };
}

function namesFile(archive: string): string {
  return `${archive}.json`;
}

async function discard(archive: string): Promise<void> {
  for (const file of [archive, namesFile(archive)]) await rm(file, { force: true });
}

/** Archives sort by age, so that a later host ends up with the same image under a tag as an earlier one. */
async function store(source: string, folder: string): Promise<{ archive: string; images: string[] }> {
  await mkdir(folder, { recursive: true });
  const archive = join(folder, `${Date.now()}-${randomUUID().slice(0, 8)}.tar`);
  const partial = `${archive}.partial`;
  try {
    const isGzip = GZIP.equals(await buffer(createReadStream(source, { start: 0, end: 1 })));
    await pipeline(createReadStream(source), isGzip ? createGunzip() : new PassThrough(), createWriteStream(partial));
    const images = await imageNamesIn(partial);
    await writeJson(namesFile(archive), images);
    await rename(partial, archive);
    return { archive, images };
  } catch (cause) {
    await rm(partial, { force: true });
    throw new SlipwayError('BadImageArchive', `cannot import ${source}: ${messageOf(cause)}`, {
      remedy: 'Give a file written by `docker save NAME:TAG`, `podman save NAME:TAG` or `ctr images export`.',
      cause,
    });
  }
}

async function importedByHosts(
  file: string,
  { owner, disks }: ImageTarget,
  timeoutMs: number,
): Promise<{ hosts: string[]; refusals: string[] }> {
  const deadline = Date.now() + timeoutMs;
  const waiting = runningHosts(owner);
  const [hosts, refusals]: [string[], string[]] = [[], []];
  while (waiting.size > 0) {
    if (Date.now() > deadline) {
      const message = `${[...waiting.keys()].join(', ')} did not import the images in ${formatDuration(timeoutMs)}`;
      throw new SlipwayError('ImageImportTimedOut', message, {
        remedy: `The hosts keep trying. See ${HostPath.logs}/agent.log in their disks.`,
      });
    }
    await pause(50);
    for (const [name, host] of waiting) {
      const results = await readJson<ImportResults>(join(disks, name, HostPath.importedImages));
      const result = results?.[join(HostPath.userImages, file)];
      if (result?.error) refusals.push(`${name}: ${result.error}`);
      else if (result) hosts.push(name);
      if (result || !isRunning(host)) waiting.delete(name);
    }
  }
  return { hosts: hosts.sort(), refusals };
}
