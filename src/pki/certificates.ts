import { isIP } from 'node:net';
import type { Extension, JsonName, PublicKeyType } from '@peculiar/x509';
import { DAY, HOUR } from '../system/duration.ts';
import { ALGORITHM, importKey, newKey, x509 } from './x509.ts';

/** A certificate and its key, as PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface Subject {
  readonly name: string;
  readonly groups?: readonly string[];
  /** The names and addresses that it may serve under. Without any, it is only a client. */
  readonly hosts?: readonly string[];
  /** It cannot be presented as a client's, so its key opens nothing. */
  readonly servesOnly?: boolean;
}

/** Of authorities, and of what nobody renews, such as the administrator's certificate. */
export const LIFETIME = 3650 * DAY;

function nameOf({ name, groups = [] }: Subject): JsonName {
  return [...groups.map((group) => ({ O: [group] })), { CN: [name] }];
}

function hostExtensions({ hosts = [] }: Subject): Extension[] {
  const names = hosts.map((value) => ({ type: isIP(value) ? ('ip' as const) : ('dns' as const), value }));
  return names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [];
}

/** It starts up to an hour back, for hosts whose clocks lag. */
function validity(lifetime = LIFETIME): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(Date.now() - Math.min(HOUR, lifetime / 10)), notAfter: new Date(Date.now() + lifetime) };
}

export async function createAuthority(name: string): Promise<KeyPair> {
  const { keys, pem } = await newKey();
  const cert = await x509.X509CertificateGenerator.createSelfSigned({
    ...validity(),
    name: nameOf({ name }),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return { cert: `${cert.toString('pem')}\n`, key: pem };
}

export async function issue(authority: KeyPair, subject: Subject, lifetime?: number): Promise<KeyPair> {
  const { keys, pem } = await newKey();
  return { cert: await certify(authority, subject, keys.publicKey, lifetime), key: pem };
}

/** A new certificate for the key of an old one. */
export function reissue(authority: KeyPair, subject: Subject, oldCert: string, lifetime: number): Promise<string> {
  return certify(authority, subject, new x509.X509Certificate(oldCert).publicKey, lifetime);
}

async function certify(
  authority: KeyPair,
  subject: Subject,
  publicKey: PublicKeyType,
  lifetime?: number,
): Promise<string> {
  const issuer = new x509.X509Certificate(authority.cert);
  const { clientAuth, serverAuth } = x509.ExtendedKeyUsage;
  const cert = await x509.X509CertificateGenerator.create({
    ...validity(lifetime),
    subject: nameOf(subject),
    issuer: issuer.subjectName,
    publicKey,
    signingKey: await importKey(authority.key),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([
        ...(subject.hosts ? [serverAuth] : []),
        ...(subject.servesOnly ? [] : [clientAuth]),
      ]),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ...hostExtensions(subject),
    ],
  });
  return `${cert.toString('pem')}\n`;
}
