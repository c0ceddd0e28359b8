// One cloud's entry in a clouds.yaml. Other tools share that file, so keys that mean nothing here are let through.
import { dump, FAILSAFE_SCHEMA, load, mergeTag, nullCoreTag, YAMLException } from 'js-yaml';
import * as z from 'zod';
import { InvalidInput } from '../../system/errors.ts';
import { printable } from '../../system/text.ts';

const MAX_BYTES = 1024 * 1024;
/** Scalars stay text, so that a password such as `007` or `no` is what was typed. */
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

const text = z.string('must be text; put it in quotes').optional();
const flag = z.stringbool('must be true or false').optional();
const url = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
  .refine((address) => !/\/\/[^/]*@/.test(address), 'must not hold a login');
const unsupported = (what: string): z.ZodOptional<z.ZodNever> => z.never(`Slipway cannot use ${what}`).optional();

const authSchema = z.object({
  auth_url: z.string('is required; Slipway reads no vendor profile').pipe(url),
  username: text,
  user_id: text,
  password: text,
  application_credential_id: text,
  application_credential_name: text,
  application_credential_secret: text,
  project_id: text,
  project_name: text,
  user_domain_id: text,
  user_domain_name: text,
  project_domain_id: text,
  project_domain_name: text,
  domain_id: text,
  domain_name: text,
  trust_id: unsupported('a trust'),
});
export type Auth = z.output<typeof authSchema>;

const entrySchema = z.object({
  auth_type: z
    .enum(['password', 'v3password', 'v3applicationcredential'], 'must be password or v3applicationcredential')
    .optional(),
  auth: authSchema,
  region_name: text,
  interface: z
    .string()
    .transform((name) => name.toLowerCase().replace(/url$/, ''))
    .pipe(z.enum(['public', 'internal', 'admin'], 'must be public, internal or admin'))
    .optional(),
  cacert: text,
  verify: flag,
  insecure: flag,
  api_timeout: z.coerce.number('must be a number of seconds').positive().max(3600).optional(),
  compute_endpoint_override: url.optional(),
  network_endpoint_override: url.optional(),
  image_endpoint_override: url.optional(),
  cert: unsupported('a client certificate'),
});
/** `cacert` is a path, as in the file. */
export type CloudEntry = z.output<typeof entrySchema>;

export interface Credentials extends Omit<CloudEntry, 'cacert'> {
  /** The authorities to trust in place of the system's, as PEM. */
  readonly ca?: string;
}

export interface CloudsFile {
  readonly file: string;
  readonly content: string;
}

type Mapping = Record<string, unknown>;

const OLDER_KEYS = new Map([
  ['tenant_id', 'project_id'],
  ['tenant_name', 'project_name'],
  ['endpoint_type', 'interface'],
  ['default_domain', 'domain_id'],
  ['default_domain_id', 'domain_id'],
  ['default_domain_name', 'domain_name'],
]);

export function badCredentials(file: string, path: string, message: string, line?: number): InvalidInput {
  return new InvalidInput('InvalidCloudsFile', [{ file, line, path, message }]);
}

function mappingOf(value: unknown): Mapping {
  return typeof value === 'object' && !Array.isArray(value) ? { ...value } : {};
}

/** With each key in its one spelling, and without those that are empty. */
function settingsOf(value: unknown): Mapping {
  const settings = Object.entries(mappingOf(value)).map(([written, setting]) => {
    const key = written.toLowerCase().replaceAll('-', '_');
    return [OLDER_KEYS.get(key) ?? key, setting] as const;
  });
  return Object.fromEntries(settings.filter(([, setting]) => setting !== null && setting !== ''));
}

function syntaxFault({ reason }: YAMLException, content: string): string {
  if (content.includes('```')) return 'remove the ``` lines around it';
  if (content.includes('\u00A0')) return 'it has no-break spaces, as pasted text can; use plain ones';
  // The parser quotes tags and aliases, which is how it reads a password that starts with ! or *.
  return /\b(tag|alias)\b/.test(reason) ? 'put a value that starts with ! or * in quotes' : reason;
}

function cloudsIn({ file, content }: CloudsFile): Mapping {
  if (content.length > MAX_BYTES) throw badCredentials(file, '', 'the file is larger than 1 MiB');
  if (content.includes('\0')) throw badCredentials(file, '', 'the file is not UTF-8 text; save it as UTF-8');
  try {
    // The parser takes a file with no document for a mistake, but a secure.yaml may well hold only comments.
    return /^\s*[^\s#]/m.test(content) ? mappingOf(settingsOf(load(content, { schema: SCHEMA })).clouds) : {};
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw badCredentials(file, '', `not valid YAML: ${syntaxFault(error, content)}`, error.mark && error.mark.line + 1);
  }
}

export function usesApplicationCredential({ auth_type, auth }: Credentials): boolean {
  return auth_type ? auth_type === 'v3applicationcredential' : auth.application_credential_secret !== undefined;
}

/** Each list names keys of which `auth` needs one. */
function neededKeys(entry: CloudEntry): (keyof Auth)[][] {
  if (!usesApplicationCredential(entry)) return [['username', 'user_id'], ['password'], ['project_name', 'project_id']];
  return [
    ['application_credential_id', 'application_credential_name'],
    ['application_credential_secret'],
    ...(entry.auth.application_credential_name && !entry.auth.application_credential_id
      ? [['username', 'user_id'] satisfies (keyof Auth)[]]
      : []),
  ];
}

function firstRegion({ regions }: Mapping): unknown {
  const [first]: unknown[] = Array.isArray(regions) ? regions : [];
  return mappingOf(first).name ?? first;
}

/** Reads the named cloud from a clouds.yaml, with what a secure.yaml says of it laid on top. */
export function readCloudEntry(name: string, clouds: CloudsFile, secure?: CloudsFile): CloudEntry {
  const [known, hidden] = [cloudsIn(clouds), secure ? cloudsIn(secure) : {}];
  const path = `clouds.${printable(name)}`;
  if (!Object.hasOwn({ ...known, ...hidden }, name)) {
    const names = Object.keys(known).slice(0, 20).map(printable).join(', ');
    throw badCredentials(clouds.file, path, `there is no such cloud; the file has ${names || 'none under "clouds:"'}`);
  }
  const [base, top] = [settingsOf(known[name]), settingsOf(hidden[name])];
  const merged = { region_name: firstRegion(base), ...base, ...top };
  // OpenStack's tools also take the keys of `auth` from beside it.
  const auth = { ...merged, ...settingsOf(base.auth), ...settingsOf(top.auth) };
  const { data, error } = entrySchema.safeParse({ ...merged, auth });
  const problems = data
    ? neededKeys(data)
        .filter((keys) => keys.every((key) => data.auth[key] === undefined))
        .map((keys) => ({ path: ['auth'], message: `${keys.join(' or ')} is required` }))
    : error.issues;
  if (data && problems.length === 0) return data;
  throw new InvalidInput(
    'InvalidCloudsFile',
    problems.map((problem) => ({
      file: clouds.file,
      path: [path, ...problem.path].join('.'),
      message: problem.message,
    })),
  );
}

/** A clouds.yaml of this one cloud. */
export function cloudsText(name: string, entry: CloudEntry): string {
  return dump({ clouds: { [name]: entry } }, { skipInvalid: true });
}
