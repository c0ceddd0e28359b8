import { createHash } from 'node:crypto';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import type { Manifest } from '../api/meta.ts';
import { InvalidInput } from '../system/errors.ts';
import { readText, writePrivate } from '../system/files.ts';
import type { ClusterDirectory, ClusterRecord } from './directory.ts';

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

async function digestOnDisk(path: string): Promise<string | undefined> {
  const text = await readText(path);
  return text === undefined ? undefined : digest(text);
}

/**
 * Writes the manifests whose content has changed since they were last generated, and gives every one's digest.
 * The user's edits and deletions stand. Where an edit meets a change, nothing is written.
 */
export async function writeGenerated(
  dir: ClusterDirectory,
  before: ClusterRecord['generated'],
  manifests: ReadonlyMap<string, Manifest>,
): Promise<ClusterRecord['generated']> {
  const texts = new Map(
    [...manifests].map(([file, manifest]) => [file, dump(JSON.parse(JSON.stringify(manifest)), { lineWidth: -1 })]),
  );
  const after = Object.fromEntries([...texts].map(([file, text]) => [file, digest(text)]));
  const changed = Object.keys({ ...before, ...after }).filter((file) => before[file] !== after[file]);

  const found = await Promise.all(changed.map((file) => digestOnDisk(join(dir.path, file))));
  const edited = changed.filter((file, index) => ![undefined, before[file], after[file]].includes(found[index]));
  if (edited.length > 0) {
    const message =
      'has been edited, and install-config.yaml now asks for other content; move it away, and make your edit again in the new one';
    throw new InvalidInput(
      'ManifestConflict',
      edited.map((file) => ({ file: join(dir.path, file), path: '', message })),
    );
  }
  await Promise.all(
    changed.map((file) => {
      const text = texts.get(file);
      return text === undefined ? rm(join(dir.path, file), { force: true }) : writePrivate(join(dir.path, file), text);
    }),
  );
  return after;
}

/** Removes the generated manifests. One that the user edited names the old cluster, so it is set aside; these are returned. */
export async function removeGenerated(dir: ClusterDirectory, generated: ClusterRecord['generated']): Promise<string[]> {
  const kept: string[] = [];
  for (const [file, expected] of Object.entries(generated)) {
    const path = join(dir.path, file);
    const found = await digestOnDisk(path);
    if (found === expected) {
      await rm(path);
    } else if (found !== undefined) {
      const aside = `${path}.edited-${found.slice(0, 8)}`;
      await rename(path, aside);
      kept.push(aside);
    }
  }
  return kept;
}
