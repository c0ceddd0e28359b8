import { Limits } from '../limits.ts';
import type { Fragment } from './fragment.ts';
import { ELISION } from './yaml-scanner.ts';

export class OverLimit extends Error {}

const TOO_DEEP = `it is nested deeper than the limit of ${Limits.objectDepth} levels`;

/** Throws `OverLimit`, or the parser's own error, which quotes the input and so must not be shown. */
export async function parseFragment({ syntax, part, text }: Fragment): Promise<unknown> {
  const value = syntax === 'json' ? (JSON.parse(text) as unknown) : await parseYaml(text);
  checkSize(value);
  return syntax === 'yaml' && part === 'item' && Array.isArray(value) ? value[0] : value;
}

let yaml: typeof import('js-yaml') | undefined;

async function parseYaml(text: string): Promise<unknown> {
  yaml ??= await import('js-yaml');
  try {
    return yaml.load(text, { maxAliases: Limits.yamlAliases, maxDepth: Limits.objectDepth });
  } catch (error) {
    const reason = error instanceof yaml.YAMLException ? error.reason : '';
    if (reason.includes('maxAliases')) throw new OverLimit(`it has over the limit of ${Limits.yamlAliases} aliases`);
    if (reason.includes('maxDepth')) throw new OverLimit(TOO_DEEP);
    if (ELISION.test(text)) return parseYaml(text.replace(new RegExp(ELISION, 'gm'), ''));
    throw error;
  }
}

/** A few aliases can stand for billions of values, or for a cycle, on which whatever reads the object would hang. */
function checkSize(root: unknown): void {
  let values = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++values > Limits.objectValues) {
      throw new OverLimit(`with its aliases expanded, it has over the limit of ${Limits.objectValues} values`);
    }
    if (typeof value !== 'object' || value === null) return;
    if (depth > Limits.objectDepth) throw new OverLimit(TOO_DEEP);
    for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(root, 1);
}
