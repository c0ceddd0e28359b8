// Takes the secrets out of what is gathered. `redact` knows them by their look; in an object, their place tells too.
import { isDeepStrictEqual } from 'node:util';
import { dump, load } from 'js-yaml';
import type { CertificateSigningRequest } from '../../api/core.ts';
import type { KubeObject } from '../../api/meta.ts';
import { Csrs } from '../../api/resources.ts';
import { redact } from '../../health/redact.ts';

const HIDDEN = '[redacted]';
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----)[\s\S]*?(?=-----END |$)/g;
const SECRET_NAME =
  /passw(or)?d|passphrase|secret|token|credential|authorization|cookie|(^|[_.-])(pass|pwd|auth|dsn|salt)$|([_.-]|api|access|account|private|license)key([_-]?(id|data))?$|webhook[_-]?url|slack_api_url/i;
/** Such a field says where a secret is, or how it is handled. */
const REFERENCE = /(name|namespace|ref|file|path|dir|mode|type|seconds)$/i;
const FLAG = /^(--?[\w.-]+)(=|$)/;
/** A second copy of the object, with whatever it once held. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const DROPPED = new Set(['managedFields', 'binaryData', LAST_APPLIED]);
/** What a controller says in its own words. The rules read these, and `TokenDegraded: why` assigns no token. */
const PROSE = /(message|reason|refused)$/i;
/** A line of an INI, properties or environment file, or of YAML that does not parse. */
const SETTING_LINE = /^([ \t]*(?:export |- )?([\w.-]+)[ \t]*(?:=|:[ \t])[ \t]*)[^\s].*/gm;
/** The start of `name=value` or `"name": "value"`, anywhere in a line, even inside another value. */
const ASSIGNMENT = /(?<![\w.-])([\w.-]{1,100})(?:=|\\?": ?(?=\\?"))/g;
const VALUE = /\\?"[^"\n]{1,4000}"|'[^'\n]{1,4000}'|[^\s"'&,;]+/y;

export function scrubProse(text: string): string {
  return redact(text.replace(PRIVATE_KEY, '$1'));
}

/** For logs, scripts and settings. */
export function scrubText(text: string): string {
  const kept: string[] = [];
  let from = 0;
  for (const { 0: head, 1: name, index } of text.matchAll(ASSIGNMENT)) {
    VALUE.lastIndex = index + head.length;
    if (index < from || !isSecretName(name) || !VALUE.test(text)) continue;
    kept.push(text.slice(from, index + head.length), head.endsWith('=') ? HIDDEN : `"${HIDDEN}"`);
    from = VALUE.lastIndex;
  }
  return scrubProse(kept.join('') + text.slice(from));
}

export function scrubObject(object: KubeObject): KubeObject {
  const scrubbed = scrub(object) as KubeObject;
  // A name can look like a bootstrap token, and an encoded certificate like a key. Both are public.
  scrubbed.metadata.name = object.metadata.name;
  if (isCsr(object) && isCsr(scrubbed)) {
    scrubbed.spec.request = object.spec.request;
    if (scrubbed.status?.certificate) scrubbed.status.certificate = object.status?.certificate;
  }
  return scrubbed;
}

function isCsr(object: KubeObject): object is CertificateSigningRequest {
  return object.kind === Csrs.kind;
}

function isSecretName(name: unknown): boolean {
  return typeof name === 'string' && SECRET_NAME.test(name) && !REFERENCE.test(name);
}

function hide(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(hide);
  return typeof value === 'number' || (typeof value === 'string' && value !== '') ? HIDDEN : scrub(value);
}

function scrub(value: unknown): unknown {
  if (typeof value === 'string') return scrubText(value);
  if (Array.isArray(value)) return value.map((item, index) => scrubArgument(item, value[index - 1]));
  if (typeof value !== 'object' || value === null) return value;
  // An environment variable or a header is a pair of `name` and `value`.
  const secretPair = 'name' in value && isSecretName(value.name);
  const entries = Object.entries(value).filter(([key]) => !DROPPED.has(key));
  return Object.fromEntries(
    entries.map(([key, field]) => {
      if (isSecretName(key) || (secretPair && key === 'value')) return [key, hide(field)];
      if (typeof field !== 'string') return [key, scrub(field)];
      return [key, PROSE.test(key) ? scrubProse(field) : scrubEmbedded(field)];
    }),
  );
}

/** A command line gives a secret as `--flag=value` or as `--flag`, `value`. */
function scrubArgument(item: unknown, before: unknown): unknown {
  if (typeof item !== 'string') return scrub(item);
  const own = FLAG.exec(item);
  if (own) return own[2] && isSecretName(own[1]) ? `${own[0]}${HIDDEN}` : scrubText(item);
  const previous = typeof before === 'string' ? FLAG.exec(before) : null;
  return previous && !previous[2] && isSecretName(previous[1]) ? HIDDEN : scrubText(item);
}

/** A ConfigMap's value or an annotation is often a document of its own, which must still parse afterwards. */
function scrubEmbedded(text: string): string {
  const document = embeddedDocument(text);
  const scrubbed = scrub(document);
  if (isDeepStrictEqual(scrubbed, document)) return scrubText(text.replace(SETTING_LINE, hideAssigned));
  return /^\s*[{[]/.test(text) ? JSON.stringify(scrubbed) : dump(scrubbed, { lineWidth: -1 });
}

function hideAssigned(whole: string, before: string, name: string): string {
  return isSecretName(name) ? `${before}${HIDDEN}` : whole;
}

function embeddedDocument(text: string): unknown {
  if (!/^\s*[{[]|:\s/.test(text)) return undefined;
  try {
    const document = load(text, { maxAliases: 0 });
    return typeof document === 'object' ? document : undefined;
  } catch {
    return undefined;
  }
}
