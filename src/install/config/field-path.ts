import { printable } from '../../system/text.ts';

/** The keys and indexes that lead to a field. */
export type Path = readonly PropertyKey[];

/** Keys can be the user's text, so long ones are cut, and control codes replaced. */
function formatKey(key: PropertyKey): string {
  return printable(String(key).slice(0, 64));
}

/** A path as Kubernetes writes it: `compute[0].replicas`. */
export function formatPath(path: Path): string {
  return path
    .map((step, depth) => (typeof step === 'number' ? `[${step}]` : `${depth > 0 ? '.' : ''}${formatKey(step)}`))
    .join('');
}

/** The path itself, then each field that encloses it, up to the whole file. */
export function outwards(path: Path): Path[] {
  return Array.from({ length: path.length + 1 }, (_, dropped) => path.slice(0, path.length - dropped));
}

export function isCollection(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === 'object' && value !== null;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>((value, step) => (isCollection(value) ? value[step] : undefined), root);
}

/** A list's items with their paths. Items that were blank or wrong leave gaps, so the others keep their indexes. */
export function itemsOf<T>(list: readonly (T | undefined)[] | undefined, path: Path): { item: T; path: Path }[] {
  return (list ?? []).flatMap((item, index) => (item === undefined ? [] : [{ item, path: [...path, index] }]));
}
