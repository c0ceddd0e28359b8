import { load } from 'js-yaml';
import type { BareMetalHost } from '../../api/baremetal.ts';
import type { Secret } from '../../api/core.ts';
import { specOf } from './host-settings.ts';
import type { ConfigDrive, Credentials } from './provisioner.ts';

export type SecretReader = (name: string) => Promise<Secret | undefined>;

/** A key of a Secret, as the API server gives it or as a manifest has it. */
function valueIn({ data, stringData }: Secret, key: string): string | undefined {
  const encoded = data?.[key];
  return encoded === undefined ? stringData?.[key] : Buffer.from(encoded, 'base64').toString();
}

/** As `valueIn`, without the line end that `echo` or an editor leaves. */
export function lineIn(secret: Secret, key: string): string | undefined {
  return valueIn(secret, key)?.replace(/[\r\n]+$/, '') || undefined;
}

export function secretsOf(host: BareMetalHost): (string | undefined)[] {
  const { bmc, userData, networkData, metaData } = specOf(host);
  return [bmc?.credentialsName, userData?.name, networkData?.name, metaData?.name];
}

/** Gives the BMC's credentials, or says why there are none. */
export async function readCredentials(host: BareMetalHost, read: SecretReader): Promise<Credentials | string> {
  const name = specOf(host).bmc?.credentialsName;
  if (!name) return 'spec.bmc.credentialsName is required';
  const secret = await read(name);
  if (!secret) return `the BMC's Secret ${name} does not exist`;
  const [username, password] = [lineIn(secret, 'username'), lineIn(secret, 'password')];
  if (!username || !password) return `the BMC's Secret ${name} has no ${username ? 'password' : 'username'}`;
  return { username, password, version: secret.metadata.resourceVersion ?? '' };
}

/** The parser's own message is dropped, since it quotes the Secret. */
function mappingIn(text: string): object | undefined {
  try {
    const value = load(text);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Gives the content of the host's config drive, or says which Secret is amiss. */
export async function readDrive(host: BareMetalHost, read: SecretReader): Promise<ConfigDrive | string> {
  const drive: Record<string, unknown> = {};
  for (const field of ['userData', 'networkData', 'metaData'] as const) {
    const name = specOf(host)[field]?.name;
    if (!name) continue;
    const secret = await read(name);
    if (!secret) return `spec.${field}: Secret ${name} does not exist`;
    const text = valueIn(secret, field) ?? valueIn(secret, 'value');
    if (text === undefined) return `spec.${field}: Secret ${name} has no key ${field} or value`;
    drive[field] = field === 'userData' ? text : mappingIn(text);
    if (drive[field] === undefined) return `spec.${field}: Secret ${name} holds no YAML or JSON mapping`;
  }
  return drive;
}
