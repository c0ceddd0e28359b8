// Checks of the settings that hold keys and logins. No message here quotes a value.
import { X509Certificate } from 'node:crypto';
import { isCollection, valueAt } from './field-path.ts';
import type { Findings } from './findings.ts';
import type { InstallConfig, PlatformName } from './schema.ts';
import { isInstallable } from './platform.ts';
import { invalid, required } from './wording.ts';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

/** The parser's own message is dropped, since it quotes the text. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function pullSecretFault(secret: unknown): string | undefined {
  if (!isCollection(secret)) return 'must be a JSON object, as in {"auths":{"<registry>":{"auth":"<base64>"}}}';
  const entries = isCollection(secret.auths) ? Object.values(secret.auths) : [];
  if (entries.length === 0) return 'auths required';
  const usable = entries.every((entry) => isCollection(entry) && ('auth' in entry || 'credsStore' in entry));
  return usable ? undefined : 'every registry in auths requires either auth or credsStore';
}

/** Gives the pull secret as JSON text, whether the file has it as text or as a mapping. */
export function readPullSecret(
  { pullSecret }: InstallConfig,
  platform: PlatformName | undefined,
  findings: Findings,
): string | undefined {
  if (pullSecret === undefined) {
    if (findings.rehearse && !isInstallable(platform))
      findings.refuse(['pullSecret'], required('pull secret required'));
    return undefined;
  }
  const text = typeof pullSecret === 'string' ? pullSecret.trim() : JSON.stringify(pullSecret);
  const fault = pullSecretFault(parseJson(text));
  if (fault) findings.refuse(['pullSecret'], invalid(undefined, fault));
  return fault ? undefined : text;
}

/** A key's data is a run of fields, each after its length, of which the first repeats the key's type. */
function isPublicKey(line: string): boolean {
  const [, type, data = ''] = /(?:^|\s)((?:ssh|ecdsa|sk)-[\w@.-]{1,64})\s+([A-Za-z0-9+/]+=*)(?:\s|$)/.exec(line) ?? [];
  const bytes = Buffer.from(data, 'base64');
  let [end, fields] = [0, 0];
  for (; end + 4 <= bytes.length; fields++) end += 4 + bytes.readUInt32BE(end);
  const isWhole = end === bytes.length && fields > 1;
  return isWhole && bytes.toString('latin1', 4, 4 + bytes.readUInt32BE(0)) === type;
}

export function sshKeysIn(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !/^(#|$)/.test(line));
}

function sshKeyFault(text: string): string | undefined {
  if (text.includes('PRIVATE KEY')) return 'this is a private key; give the public one, from the .pub file';
  return sshKeysIn(text).every(isPublicKey) ? undefined : 'ssh: no key found; give a whole line of a .pub file';
}

export function trustBundleFault(text: string): string | undefined {
  const blocks = text.match(CERTIFICATE) ?? [];
  try {
    const certificates = blocks.map((block) => new X509Certificate(block));
    return certificates.length > 0 ? undefined : 'holds no PEM certificate';
  } catch {
    return 'holds a certificate that cannot be parsed';
  }
}

function proxyFault(text: string): string | undefined {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? undefined : 'must be an http or https URL';
}

export function checkCredentials(config: InstallConfig, findings: Findings): void {
  const checks = [
    { path: ['sshKey'], faultOf: sshKeyFault },
    { path: ['additionalTrustBundle'], faultOf: trustBundleFault },
    { path: ['proxy', 'httpProxy'], faultOf: proxyFault },
    { path: ['proxy', 'httpsProxy'], faultOf: proxyFault },
  ];
  for (const { path, faultOf } of checks) {
    const text = valueAt(config, path);
    const fault = typeof text === 'string' && faultOf(text);
    if (fault) findings.refuse(path, invalid(undefined, fault));
  }
}
