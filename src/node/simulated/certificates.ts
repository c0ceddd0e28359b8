import { join } from 'node:path';
import type { KeyPair } from '../../pki/certificates.ts';
import { readJson, writeJson } from '../../system/files.ts';
import { type Purpose, type Requester, requestCertificate } from '../certificates.ts';

/** Gives the node's certificate from its disk, or else asks the cluster for it. */
export async function obtainCertificate(
  purpose: Purpose,
  { disk, ...requester }: Requester & { disk: string },
): Promise<KeyPair> {
  const file = join(disk, `kubelet-${purpose}.json`);
  const saved = await readJson<KeyPair>(file);
  if (saved) return saved;
  const pair = await requestCertificate(purpose, requester);
  await writeJson(file, pair);
  return pair;
}
