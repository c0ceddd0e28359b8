import * as z from 'zod/mini';
import { formatPath, isCollection, type Path, valueAt } from './field-path.ts';
import type { Findings } from './findings.ts';
import { type InstallConfig, installConfigSchema } from './schema.ts';
import { closest, didYouMean, invalid, unfilledPlaceholder, unsupported } from './wording.ts';

type Tree = Record<PropertyKey, unknown>;

/** Sections where a misplaced comma or colon can turn part of a password into a key or a stray value. */
const NEAR_SECRETS = new Set<PropertyKey>(['bmc', 'proxy']);
const SHAPES: Partial<Record<string, string>> = { object: 'a mapping', record: 'a mapping', array: 'a list' };

function childrenOf(schema: z.core.$ZodType): [PropertyKey, z.core.$ZodType][] {
  if (schema instanceof z.ZodMiniOptional) return childrenOf(schema.def.innerType);
  if (schema instanceof z.ZodMiniArray) return [[0, schema.def.element]];
  return schema instanceof z.ZodMiniObject ? Object.entries(schema.shape) : [];
}

function keysAt(path: Path): string[] {
  let children = childrenOf(installConfigSchema);
  for (const step of path) {
    const child = children.find(([key]) => key === step || typeof key === 'number');
    children = child ? childrenOf(child[1]) : [];
  }
  return children.map(([key]) => String(key));
}

/** Where a key does belong, for one that is spelled right but indented wrong: the place nearest the top. */
function placeOf(key: string): Path | undefined {
  const queue: [Path, z.core.$ZodType][] = [[[], installConfigSchema]];
  for (const [path, schema] of queue) {
    if (path.at(-1) === key) return path;
    for (const [step, child] of childrenOf(schema)) queue.push([[...path, step], child]);
  }
  return undefined;
}

function discard(root: Tree, path: Path, message: string, findings: Findings): void {
  findings.error(path, message);
  findings.markUnreadable(path);
  const parent = valueAt(root, path.slice(0, -1));
  if (isCollection(parent)) parent[path.at(-1) ?? ''] = undefined;
}

function discardPlaceholders(root: Tree, parent: Tree, parentPath: Path, findings: Findings): void {
  for (const [key, value] of Object.entries(parent)) {
    const path = [...parentPath, Array.isArray(parent) ? Number(key) : key];
    if (isCollection(value)) discardPlaceholders(root, value, path, findings);
    // A password may hold any characters, so it is a placeholder only if that is all there is to it.
    else if (typeof value === 'string' && (!/password/i.test(key) || /^\$\{\w+\}$/.test(value))) {
      const placeholder = unfilledPlaceholder(value);
      if (placeholder) discard(root, path, placeholder, findings);
    }
  }
}

/** Keys such as `x-pool` only hold anchors, and a platform with nothing after its colon is one with no settings. */
function readConventions(root: Tree): void {
  for (const key of Object.keys(root).filter((name) => /^(x-|\.)/.test(name))) delete root[key];
  const { platform } = root;
  if (!isCollection(platform) || Object.values(platform).some(Boolean)) return;
  for (const name of Object.keys(platform)) platform[name] = {};
}

function removeUnknownKey(parent: Tree, path: Path, key: string, findings: Findings): void {
  const value = parent[key];
  delete parent[key];
  const meant = closest(key, keysAt(path));
  const standsIn = meant !== undefined && !(meant in parent);
  if (findings.rehearse && standsIn && meant.toLowerCase() === key.toLowerCase()) {
    // Upstream ignores the case of keys, and configs in use rely on it (`BootstrapInPlace`, `apiVips`).
    parent[meant] = value;
    findings.remark('mapped', [...path, key], `read as "${meant}"`);
    return;
  }
  const place = placeOf(key);
  const hint = place && !standsIn ? `; did you mean ${formatPath(place)}? Check its indentation` : didYouMean(meant);
  const isSafe = /^[\w./-]{1,64}$/.test(key) && (hint !== '' || !NEAR_SECRETS.has(path.at(-1) ?? ''));
  if (isSafe) findings.error([...path, key], `Unknown field${hint}`);
  else
    findings.error(path, 'Unknown field, not shown as it may hold a secret; check quotes and colons', [...path, key]);
  if (standsIn) findings.markUnreadable([...path, meant]);
}

function describeWrongShape(expected: string, path: Path, value: unknown): string {
  const found = isCollection(value) ? (Array.isArray(value) ? 'a list' : 'a mapping') : 'a single value';
  const keys = expected === 'object' ? keysAt(path) : [];
  const key = (typeof value === 'string' && closest(value, keys)) || keys[0];
  const example = key ? `, with a key such as "${key}:"` : '';
  return invalid(undefined, `must be ${SHAPES[expected] ?? 'a single value'}${example}, not ${found}`);
}

function describeIssue(issue: z.core.$ZodIssue, value: unknown): string {
  if (issue.code === 'invalid_type') return describeWrongShape(issue.expected, issue.path, value);
  const text = typeof value === 'string' && !issue.path.some((step) => NEAR_SECRETS.has(step)) ? value : undefined;
  const isChoice = issue.code === 'invalid_value' && !issue.values.includes('true');
  return isChoice ? unsupported(text, issue.values.map(String)) : invalid(text, issue.message);
}

/** Gives as much of the config as fits the schema. Each part that does not is reported, and taken out of `root`. */
export function readConfig(root: Tree, findings: Findings): InstallConfig {
  readConventions(root);
  discardPlaceholders(root, root, [], findings);
  for (;;) {
    const result = installConfigSchema.safeParse(root);
    if (result.success) return result.data;
    for (const issue of result.error.issues) {
      const value = valueAt(root, issue.path);
      if (issue.code !== 'unrecognized_keys') discard(root, issue.path, describeIssue(issue, value), findings);
      else for (const key of issue.keys) removeUnknownKey(value as Tree, issue.path, key, findings);
    }
  }
}
