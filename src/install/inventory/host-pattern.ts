import { isIPv6 } from 'node:net';
import { MAX_HOSTS, MAX_PATTERN_LENGTH } from './limits.ts';
import { badInventory, type Origin } from './values.ts';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const RANGE = /\[([^[\]]*)]/;
const WELL_FORMED_RANGE = /\[(?:[a-z]:[a-z]|[\da-f]+:[\da-f]+)(?::\d+)?]/gi;
const LABEL = /^(?!-)[\p{L}\p{N}_-]*[\p{L}\p{N}]$/u;

/** A port counts only after something that is an address. Otherwise the colon and digits are part of the name. */
function splitPort(pattern: string): { address: string; port?: number } {
  const [, address, port] = /^\[(.+)]:(\d+)$/.exec(pattern) ?? /^((?:[^:[\]]|\[[^\]]*])*):(\d+)$/.exec(pattern) ?? [];
  const example = address?.replace(WELL_FORMED_RANGE, '0') ?? '';
  const isAddress = isIPv6(example) || example.split('.').every((label) => LABEL.test(label));
  return address && isAddress ? { address, port: Number(port) } : { address: pattern };
}

function tooMany(origin: Origin): Error {
  return badInventory(origin, `the range stands for more than ${MAX_HOSTS} hosts`);
}

function count(first: number, last: number, step: number, origin: Origin): number[] {
  const length = Math.max(0, Math.floor((last - first) / step) + 1);
  if (length > MAX_HOSTS) throw tooMany(origin);
  return Array.from({ length }, (_, index) => first + index * step);
}

function expandRange(range: string, origin: Origin): string[] {
  const letters = /^([a-z]):([a-z])(?::0*([1-9]\d*))?$/i.exec(range);
  const numbers = /^(\d{0,15}):(\d{1,15})(?::0*([1-9]\d*))?$/.exec(range);
  const [, begin = '', end = '', step = '1'] = letters ?? numbers ?? [];
  if (letters) {
    const [first, last] = [LETTERS.indexOf(begin), LETTERS.indexOf(end)];
    if (first > last) throw badInventory(origin, `the range [${range}] runs backwards`);
    return count(first, last, Number(step), origin).map((index) => LETTERS.charAt(index));
  }
  if (!numbers) throw badInventory(origin, 'a range must be [begin:end] or [begin:end:step], as in [01:20] or [a:f]');
  const width = /^0./.test(begin) ? begin.length : 0;
  if (width > 0 && end.length !== width) {
    throw badInventory(origin, `the range [${range}] begins with a zero, so both ends need the same number of digits`);
  }
  return count(Number(begin), Number(end), Number(step), origin).map((number) => String(number).padStart(width, '0'));
}

/** The hosts that a pattern such as `node[01:20].example.com:2222` stands for. */
export function expandPattern(pattern: string, origin: Origin): { names: string[]; port?: number } {
  if (pattern === '') throw badInventory(origin, 'the host has no name');
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw badInventory(origin, `the host's name is longer than ${MAX_PATTERN_LENGTH} characters`);
  }
  const { address, port } = splitPort(pattern);
  let names = [''];
  // Splitting leaves plain text at the even places, and what stood in brackets at the odd ones.
  for (const [place, part] of address.split(RANGE).entries()) {
    if (part.includes('[')) throw badInventory(origin, 'a "[" is not closed');
    const endings = place % 2 === 0 ? [part] : expandRange(part, origin);
    if (names.length * endings.length > MAX_HOSTS) throw tooMany(origin);
    names = names.flatMap((name) => endings.map((ending) => name + ending));
  }
  return { names, port };
}
