import { relative } from 'node:path';
import { manifestOf } from '../api/meta.ts';
import { CONSOLE_SECRET, CONSOLE_USER, INGRESS_CA } from '../api/names.ts';
import { ConfigMaps, Namespaces, Secrets } from '../api/resources.ts';
import { pkiDir } from '../node/control-plane/credentials.ts';
import { issue } from '../pki/certificates.ts';
import { readAuthority } from '../pki/cluster-keys.ts';
import { hashPassword, newPassword } from '../pki/password.ts';
import { readText, writePrivate } from '../system/files.ts';
import { LOOPBACK } from '../system/ports.ts';
import type { ClusterDirectory, ClusterRecord } from './directory.ts';
import { masterAddresses } from './manifests.ts';
import type { ManifestFile } from './read-manifests.ts';

/** The file is the only copy, so deleting or editing it is how the password is changed. */
async function passwordIn(file: string): Promise<string> {
  const kept = (await readText(file))?.trim();
  if (kept) return kept;
  const password = newPassword();
  await writePrivate(file, password);
  return password;
}

/** What the console needs for TLS and logins, and the authority to trust it by. None of it is written as a manifest. */
export async function consoleAccess(
  dir: ClusterDirectory,
  record: ClusterRecord,
): Promise<Pick<ManifestFile, 'file' | 'objects'>> {
  const authority = await readAuthority(pkiDir(dir.controlPlane), 'ca');
  const hosts = [LOOPBACK, 'localhost', `console.${CONSOLE_SECRET.namespace}.svc`, ...masterAddresses(record)];
  const [{ cert, key }, hash] = await Promise.all([
    issue(authority, { name: 'console', hosts, servesOnly: true }),
    // With a salt that lasts, the hash changes only with the password, and logins outlive a restart.
    passwordIn(dir.password).then((password) => hashPassword(password, record.clusterID)),
  ]);
  const fields = Object.entries({ 'tls.crt': cert, 'tls.key': key, [CONSOLE_USER]: hash });
  return {
    file: relative(dir.path, dir.password),
    objects: [
      ...[CONSOLE_SECRET, INGRESS_CA].map(({ namespace }) => manifestOf(Namespaces, { name: namespace })),
      manifestOf(Secrets, CONSOLE_SECRET, {
        data: Object.fromEntries(fields.map(([name, text]) => [name, btoa(text)])),
      }),
      manifestOf(ConfigMaps, INGRESS_CA, { data: { 'ca-bundle.crt': authority.cert } }),
    ],
  };
}
