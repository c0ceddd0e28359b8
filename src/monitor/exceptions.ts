// The file of known faults, for which an operator's test flakes where it would fail.
import { readFile } from 'node:fs/promises';
import { loadAll, YAMLException } from 'js-yaml';
import * as z from 'zod';
import { ALARMS, GOOD_STATUS } from '../evidence/ci/interval.ts';
import { parseDuration } from '../system/duration.ts';
import { InvalidInput, messageOf } from '../system/errors.ts';

const MAX_BYTES = 2 ** 20;

/** One of the words in any letter case. YAML reads a bare True or False as a boolean. */
function oneOf(words: readonly string[]): z.ZodType<string> {
  const spell = (value: unknown): unknown =>
    words.find((word) => word.toLowerCase() === String(value).trim().toLowerCase()) ?? value;
  return z.preprocess(spell, z.enum(words));
}

const text = (what: string): z.ZodString => z.string(`give ${what}`).trim().min(1, `give ${what}`);
const DURATION = 'a duration such as 90s or 10m';

const exception = z
  .strictObject({
    operator: text("the ClusterOperator's name")
      .toLowerCase()
      .regex(/^[a-z\d]([a-z\d.-]*[a-z\d])?$/, "give one ClusterOperator's name"),
    condition: oneOf(ALARMS),
    status: oneOf(['True', 'False', 'Unknown']).optional(),
    reason: text("the condition's reason").optional(),
    maxDuration: text(DURATION)
      .transform(parseDuration)
      .pipe(z.number(`give ${DURATION}`))
      .optional(),
    duringUpgrade: z.boolean().optional(),
    why: text("a bug's address, or a sentence that says why this is accepted"),
  })
  .refine(({ condition, status }) => status !== GOOD_STATUS[condition], {
    path: ['status'],
    error: 'that is the good value, which needs no exception',
  });

export type Exception = z.infer<typeof exception>;

export function parseExceptions(yaml: string, file: string): Exception[] {
  let documents: unknown[];
  try {
    documents = loadAll(yaml);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = error.mark ? error.mark.line + 1 : undefined;
    throw new InvalidInput('BadExceptions', [{ file, line, path: '', message: error.reason }]);
  }
  const parsed = z.array(exception).safeParse(documents.flatMap((document) => document ?? []));
  if (parsed.success) return parsed.data;
  throw new InvalidInput(
    'BadExceptions',
    parsed.error.issues.map(({ path: [index, field], message }) => ({
      file,
      path: `exception ${Number(index) + 1}${field ? `, ${String(field)}` : ''}`,
      message,
    })),
  );
}

export async function readExceptions(file: string): Promise<Exception[]> {
  const refusal = (message: string): InvalidInput => new InvalidInput('BadExceptions', [{ file, path: '', message }]);
  const bytes = await readFile(file).catch((error: unknown) => {
    throw refusal(messageOf(error));
  });
  if (bytes.length > MAX_BYTES) throw refusal('it is over the limit of 1 MiB');
  return parseExceptions(new TextDecoder().decode(bytes), file);
}
