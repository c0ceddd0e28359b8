import {
  defineScalarTag,
  FAILSAFE_SCHEMA,
  mergeTag,
  NOT_RESOLVED,
  nullYaml11Tag,
  realMapTag,
  type ScalarTagDefinition,
} from 'js-yaml';
import { UNSAFE, type Value, VAULT, wholeNumber } from './values.ts';

const BOOLEAN = /^(?:[Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF)$/;
const INTEGER = /^[-+]?(?:0b_*[01][01_]*|0x_*[\da-fA-F][\da-fA-F_]*|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT = /^(?:(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/;
const TIME =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d:\d\d)(?:\.(\d*))?(?:[ \t]*(?:(Z)|([-+])(\d\d?)(?::(\d\d))?))?$/;

function implicitTag(name: string, pattern: RegExp, read: (text: string) => Value): ScalarTagDefinition<Value> {
  return defineScalarTag(`tag:yaml.org,2002:${name}`, {
    implicit: true,
    resolve: (text) => (pattern.test(text) ? read(text) : NOT_RESOLVED),
    identify: () => false,
  });
}

function markerTag(name: string, key: string): ScalarTagDefinition<Value> {
  return defineScalarTag(name, { resolve: (text) => new Map([[key, text]]), identify: () => false });
}

/** A number's sign, and its places in base 60, of which most numbers have one. */
function placesOf(text: string): { sign: number; places: string[] } {
  return { sign: text.startsWith('-') ? -1 : 1, places: text.replace(/^[-+]|_/g, '').split(':') };
}

function readInteger(text: string): Value {
  const { sign, places } = placesOf(text.replace(/^([-+]?)0(?=_*\d)/, '$10o'));
  return wholeNumber(BigInt(sign) * places.reduce((sum, place) => sum * 60n + BigInt(place), 0n));
}

function readFloat(text: string): Value {
  const { sign, places } = placesOf(text);
  return sign * places.reduce((sum, place) => sum * 60 + Number(place), 0);
}

/** Ansible's JSON shows a time as Python writes it. */
function readTime(text: string): Value {
  const [, year, month, day, hour, rest, fraction = '', utc, sign, zoneHours, zoneMinutes] = TIME.exec(text) ?? [];
  const two = (digits = ''): string => digits.padStart(2, '0');
  const micros = fraction.slice(0, 6).padEnd(6, '0');
  const zone = utc || sign ? `${sign ?? '+'}${two(zoneHours)}:${two(zoneMinutes)}` : '';
  return `${year}-${two(month)}-${two(day)}T${two(hour)}:${rest}${Number(micros) > 0 ? `.${micros}` : ''}${zone}`;
}

/** YAML 1.1 as Ansible's parser has it, where `yes` is true and `0644` is octal, but `y` and `1e3` are text. */
export const ANSIBLE_SCHEMA = FAILSAFE_SCHEMA.withTags(
  realMapTag,
  mergeTag,
  nullYaml11Tag,
  implicitTag('bool', BOOLEAN, (text) => /^(yes|true|on)$/i.test(text)),
  implicitTag('int', INTEGER, readInteger),
  implicitTag('float', FLOAT, readFloat),
  implicitTag('timestamp', TIME, readTime),
  markerTag('!vault', VAULT),
  markerTag('!unsafe', UNSAFE),
);

/** Ansible reads a file as JSON if it can, and there `1e3` is a number. */
export const ANSIBLE_JSON_SCHEMA = ANSIBLE_SCHEMA.withTags(implicitTag('float', /^-?\d+[.eE]/, Number));
