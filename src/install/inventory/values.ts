import { InvalidInput } from '../../system/errors.ts';
import { printable } from '../../system/text.ts';

/** A variable's value. Whole numbers too large for a double are bigints, and mappings keep the order of their keys. */
export type Value = null | boolean | number | bigint | string | Value[] | Mapping;
export type Mapping = Map<string, Value>;

export interface Origin {
  readonly file: string;
  readonly line: number;
}

/** A value, with the place in the inventory that gave it. */
export interface Sourced<T> extends Origin {
  readonly value: T;
}

export type Variables = Map<string, Sourced<Value>>;

/** The keys under which Ansible's JSON shows a value tagged `!vault` or `!unsafe`. */
export const VAULT = '__ansible_vault';
export const UNSAFE = '__ansible_unsafe';

export const INVALID_INVENTORY = 'InvalidInventory';

/** Messages never quote a value or a whole line, since either may hold a password. */
export function badInventory({ file, line }: { file: string; line?: number }, message: string): InvalidInput {
  return new InvalidInput(INVALID_INVENTORY, [{ file, line, path: '', message: printable(message) }]);
}

export function wholeNumber(exact: bigint): number | bigint {
  return Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
}

export function isScalar(value: Value): value is Exclude<Value, Value[] | Mapping> {
  return typeof value !== 'object' || value === null;
}

export function placeOf({ file, line }: Origin): string {
  return `${file}:${line}`;
}

/** A setting as a report cites it. The words are ours, since the line itself may hold a password. */
export function quoted(origin: Origin, quote: string): { source: string; quote: string } {
  return { source: placeOf(origin), quote };
}
