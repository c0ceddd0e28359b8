import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writePrivate } from '../system/files.ts';
import { createAuthority, type KeyPair } from './certificates.ts';

/** etcd has an authority of its own, so that no certificate of a node or a user opens it. */
const AUTHORITIES = ['ca', 'etcd-ca', 'front-proxy-ca'] as const;
export type AuthorityName = (typeof AUTHORITIES)[number];

export const SERVICE_ACCOUNT_KEY = 'service-account.key';
export const ENCRYPTION_CONFIG = 'encryption.json';

export const KEY_FILES = [
  SERVICE_ACCOUNT_KEY,
  ENCRYPTION_CONFIG,
  ...AUTHORITIES.flatMap((name) => [`${name}.key`, `${name}.crt`]),
] as const;

/** A cluster's lasting keys, by file name. Everything else in a master's `pki/` is issued from these. */
export type ClusterKeys = Readonly<Record<string, string>>;

export function hasClusterKeys(dir: string): boolean {
  return KEY_FILES.every((file) => existsSync(join(dir, file)));
}

export async function readClusterKeys(dir: string): Promise<ClusterKeys> {
  const entries = KEY_FILES.map(async (file) => [file, await readFile(join(dir, file), 'utf8')] as const);
  return Object.fromEntries(await Promise.all(entries));
}

export async function writeClusterKeys(dir: string, keys: ClusterKeys): Promise<void> {
  for (const file of KEY_FILES) {
    const text = keys[file];
    if (text === undefined) throw new Error(`the cluster's keys lack ${file}`);
    await writePrivate(join(dir, file), text);
  }
}

/** Makes whichever of a cluster's lasting keys the folder lacks. It never replaces one. */
export async function ensureClusterKeys(dir: string): Promise<void> {
  const ensure = async (file: string, make: () => Promise<string> | string): Promise<void> => {
    if (!existsSync(join(dir, file))) await writePrivate(join(dir, file), await make());
  };
  const authorities = AUTHORITIES.map((name) =>
    // The certificate is written last, so it exists only beside its own key.
    ensure(`${name}.crt`, async () => {
      const { cert, key } = await createAuthority(`slipway-${name}`);
      await writePrivate(join(dir, `${name}.key`), key);
      return cert;
    }),
  );
  await Promise.all([
    ...authorities,
    ensure(SERVICE_ACCOUNT_KEY, signingKey),
    ensure(ENCRYPTION_CONFIG, encryptionConfig),
  ]);
}

export async function readAuthority(dir: string, name: AuthorityName): Promise<KeyPair> {
  return {
    cert: await readFile(join(dir, `${name}.crt`), 'utf8'),
    key: await readFile(join(dir, `${name}.key`), 'utf8'),
  };
}

function signingKey(): string {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return privateKey.export({ type: 'sec1', format: 'pem' }).toString();
}

function encryptionConfig(): string {
  const secretbox = { keys: [{ name: 'key1', secret: randomBytes(32).toString('base64') }] };
  return JSON.stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources: ['secrets'], providers: [{ secretbox }] }],
  });
}
