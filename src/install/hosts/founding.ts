// What sets the first master apart from the hosts that join it.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { HostPath } from '../../node/agent/layout.ts';
import { pkiDir } from '../../node/control-plane/credentials.ts';
import { newToken } from '../../operators/machine-api/join-tokens.ts';
import { readClusterKeys, writeClusterKeys } from '../../pki/cluster-keys.ts';
import { filesUnder } from '../../providers/ssh/bundle.ts';
import { readText, writePrivate } from '../../system/files.ts';
import type { ClusterDirectory } from '../directory.ts';

/** It is on the first master before there is an API to keep it in, so it must outlast a killed installer. */
export async function firstToken(dir: ClusterDirectory): Promise<string> {
  const file = join(dir.state, 'first-token');
  const token = (await readText(file)) ?? newToken();
  await writePrivate(file, token);
  return token;
}

/**
 * With the keys and no etcd data, a host founds a cluster. The other masters fetch them from it.
 * `restore` is a folder with what it needs in order to start from a backup.
 */
export async function withFoundingFiles(
  dir: ClusterDirectory,
  restore: string | undefined,
  install: (files: Map<string, string>) => Promise<void>,
): Promise<void> {
  const data = restore ?? join(dir.scratch, 'data');
  await writeClusterKeys(pkiDir(data), await readClusterKeys(pkiDir(dir.controlPlane)));
  await install(new Map(await filesUnder(data, HostPath.data)));
  await rm(data, { recursive: true });
}
