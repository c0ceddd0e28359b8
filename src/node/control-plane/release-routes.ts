// Where no one can copy a release to each host, it is handed to one master, and the hosts fetch it from the masters.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { create, extract } from 'tar';
import { MANIFEST, releaseFolder } from '../../release/folder.ts';
import { parseRelease, type Release } from '../../release/releases.ts';
import { HostPath } from '../agent/layout.ts';
import { workersNeed } from '../update/release-state.ts';
import { type Call, Forbidden, type Route } from './agent-server.ts';
import { ADMINISTRATORS } from './credentials.ts';

/** A release folder as a tar stream: all of it, or what a worker needs. */
export async function packRelease(shelf: string, release: Release, forMaster: boolean): Promise<Readable> {
  const cwd = releaseFolder(shelf, release);
  if (!existsSync(join(cwd, MANIFEST))) throw new Error(`it does not have ${release.image}`);
  const paths = (await readdir(cwd, { recursive: true })).filter((path) => forMaster || workersNeed(path));
  return Readable.from(create({ cwd, portable: true, noDirRecurse: true }, paths), { objectMode: false });
}

/** Each file is replaced whole and the manifest last, since processes may be running from the folder. */
export async function unpackRelease(release: Release, archive: AsyncIterable<Uint8Array>): Promise<void> {
  await mkdir(HostPath.releases, { recursive: true });
  const cwd = await mkdtemp(join(HostPath.releases, 'arriving-'));
  try {
    await pipeline(archive, extract({ cwd, strict: true }));
    const folder = releaseFolder(HostPath.releases, release);
    const files = (await readdir(cwd, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name).slice(cwd.length + 1));
    for (const path of [...files.filter((path) => path !== MANIFEST), MANIFEST]) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await rename(join(cwd, path), join(folder, path));
    }
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

function releaseIn({ query }: Call): Release {
  const release = parseRelease(query.get('name') ?? '');
  if (!release) throw new Error('that names no release');
  return release;
}

/** Any node may fetch a release. Only an administrator may bring one. */
export const releaseRoute: Route = async (call) => {
  const { name, groups, isCurrent } = call.caller();
  const isUpload = call.request.method === 'POST';
  const group = isUpload ? ADMINISTRATORS : 'system:nodes';
  if (!isCurrent || !groups.includes(group)) throw new Forbidden(`${name} has no current certificate in ${group}`);
  if (!isUpload) return packRelease(HostPath.releases, releaseIn(call), call.query.get('master') === 'true');
  await unpackRelease(releaseIn(call), call.request);
  return {};
};
