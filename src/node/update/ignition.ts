// The part of Ignition that Slipway's hosts honour: files and systemd units. Anything else is refused by name.
import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as z from 'zod';
import type { MachineConfig } from '../../api/machine-config.ts';
import { messageOf } from '../../system/errors.ts';

const FILE_LIMIT = 16 * 2 ** 20;
const UNIT_FOLDER = '/etc/systemd/system';
/** The kernel's and Slipway's own. */
const RESERVED = /^\/(proc|sys|dev|run|var\/run|(opt|etc|var\/lib|var\/log)\/slipway)(\/|$)/;

const DATA_URL = /^data:([^,]*),(.*)$/s;
const root = z.strictObject({ id: z.literal(0).optional(), name: z.literal('root').optional() }).optional();

const file = z.strictObject({
  path: z
    .string()
    .refine((path) => /^\/.*[^/]$/.test(path) && posix.normalize(path) === path, 'must be a plain absolute path')
    .refine((path) => !RESERVED.test(path), "lies in a folder that is the kernel's or Slipway's"),
  mode: z.int().min(0).max(0o7777).optional(),
  overwrite: z.literal(true, 'must be true: a file is always replaced').optional(),
  user: root,
  group: root,
  contents: z
    .strictObject({
      source: z.string().regex(DATA_URL, 'must be a data: URL, since hosts fetch nothing').optional(),
      compression: z.enum(['', 'gzip']).optional(),
    })
    .optional(),
});

const unit = z.strictObject({
  name: z.string().regex(/^\w[\w:@.-]*\.(service|socket|timer|mount|automount|path|slice|swap|target)$/),
  enabled: z.boolean().optional(),
  contents: z.string().optional(),
  dropins: z.array(z.strictObject({ name: z.string().regex(/^\w[\w.-]*\.conf$/), contents: z.string() })).optional(),
});

const specSchema = z.strictObject({
  config: z
    .strictObject({
      ignition: z.strictObject({ version: z.string().regex(/^3\.\d+\.\d+$/, 'must be an Ignition 3 version') }),
      storage: z.strictObject({ files: z.array(file).optional() }).optional(),
      systemd: z.strictObject({ units: z.array(unit).optional() }).optional(),
    })
    .optional(),
});

export type Unit = z.infer<typeof unit>;

export interface Ignition {
  readonly files: readonly z.infer<typeof file>[];
  readonly units: readonly Unit[];
}

export interface HostFile {
  readonly path: string;
  readonly mode: number;
  readonly content: Buffer;
}

/** Tools write out every field that is unset, as null, an empty object or an empty list. */
function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.length === 0 ? undefined : value.map(withoutBlanks);
  if (typeof value !== 'object' || value === null) return value ?? undefined;
  const entries = Object.entries(value).map(([key, field]) => [key, withoutBlanks(field)]);
  const kept = entries.filter(([, field]) => field !== undefined);
  return kept.length === 0 ? undefined : Object.fromEntries(kept);
}

function contentOf({ path, contents: { source = 'data:,', compression } = {} }: z.infer<typeof file>): Buffer {
  const [, type = '', data = ''] = DATA_URL.exec(source) ?? [];
  const unescaped = Buffer.from(data)
    .toString('latin1')
    .replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  try {
    const bytes = Buffer.from(type.endsWith(';base64') ? atob(unescaped) : unescaped, 'latin1');
    return compression ? gunzipSync(bytes, { maxOutputLength: FILE_LIMIT }) : bytes;
  } catch (error) {
    throw new Error(`the contents of ${path} cannot be decoded: ${messageOf(error)}`);
  }
}

/** Every file that the config puts on a host, its units among them. */
export function filesOf({ files, units }: Ignition): HostFile[] {
  const unitFile = (name: string, contents: string | undefined): HostFile[] =>
    contents === undefined ? [] : [{ path: `${UNIT_FOLDER}/${name}`, mode: 0o644, content: Buffer.from(contents) }];
  return [
    ...files.map((entry) => ({ path: entry.path, mode: entry.mode ?? 0o644, content: contentOf(entry) })),
    ...units.flatMap(({ name, contents, dropins = [] }) => [
      ...unitFile(name, contents),
      ...dropins.flatMap((dropin) => unitFile(`${name}.d/${dropin.name}`, dropin.contents)),
    ]),
  ];
}

/** Reads a MachineConfig, or throws with every field that no host can honour. */
export function readIgnition({ spec = {} }: MachineConfig): Ignition {
  const asked = Object.entries(spec).filter(([, value]) => value && value !== 'default');
  const { data, error } = specSchema.safeParse(withoutBlanks(Object.fromEntries(asked)) ?? {});
  if (!data) {
    const problems = error.issues.flatMap((issue) => {
      const path = z.core.toDotPath(['spec', ...issue.path]);
      return issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `${path}.${key} is not supported`)
        : [`${path}: ${issue.message}`];
    });
    throw new Error(problems.slice(0, 10).join('; '));
  }
  const ignition = { files: data.config?.storage?.files ?? [], units: data.config?.systemd?.units ?? [] };
  ignition.files.forEach(contentOf);
  return ignition;
}
