import 'reflect-metadata';
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';

/** The library needs the polyfill above before it loads, and only a dynamic import keeps that order in a bundle. */
export const x509 = await import('@peculiar/x509');

/** P-256 keys take well under a millisecond to make; RSA keys take over a hundred. */
export const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' } as const;

export async function newKey(): Promise<{ keys: webcrypto.CryptoKeyPair; pem: string }> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  return { keys, pem: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString() };
}

export function importKey(pem: string): Promise<webcrypto.CryptoKey> {
  const der = createPrivateKey(pem).export({ type: 'pkcs8', format: 'der' });
  return webcrypto.subtle.importKey('pkcs8', der, ALGORITHM, false, ['sign']);
}
