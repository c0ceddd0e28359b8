import { MAX_DEPTH } from './limits.ts';
import { isScalar, type Value, wholeNumber } from './values.ts';

const DIGITS = String.raw`\d(?:_?\d)*`;
const EXPONENT = `e[+-]?${DIGITS}`;
const FLOAT = new RegExp(
  String.raw`(?:${DIGITS}\.(?:${DIGITS})?|\.${DIGITS})(?:${EXPONENT})?|${DIGITS}${EXPONENT}`,
  'iy',
);
const INTEGER = /0x(?:_?[\da-f])+|0o(?:_?[0-7])+|0b(?:_?[01])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
const STRING = /(u|r?b?|br)('''|"""|'(?!'')|"(?!""))((?:\\.|[^\\])*?)\2/isy;
const ESCAPE = /\\([0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;
const BLANK = /[ \t\f]*(?:#.*)?/sy;

const CONSTANTS: Record<string, Value> = { True: true, False: false, None: null };
const ESCAPED: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Unwinds the parser. Most values are not literals, so it is one object with no stack to capture. */
const NOT_A_LITERAL = new SyntaxError('not a Python literal');

function decodeEscape(whole: string, code: string): string {
  if (/^[0-7]/.test(code)) return String.fromCodePoint(Number.parseInt(code, 8));
  if (!/^[xuUN]/.test(code)) return ESCAPED[code] ?? (`\\'"`.includes(code) ? code : whole);
  const point = Number.parseInt(code.slice(1), 16);
  if (!(point <= 0x10ffff)) throw NOT_A_LITERAL;
  return String.fromCodePoint(point);
}

class LiteralParser {
  readonly #text: string;
  #position = 0;
  #depth = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** The values up to the closing bracket, or to the end. They are a tuple unless there is one and no comma. */
  tuple(close: RegExp): Value {
    const first = this.#value();
    return this.#take(close) ? first : [first, ...this.#rest(close, () => this.#value())];
  }

  #take(token: RegExp): RegExpExecArray | null {
    BLANK.lastIndex = this.#position;
    BLANK.test(this.#text);
    token.lastIndex = BLANK.lastIndex;
    const match = token.exec(this.#text);
    if (match) this.#position = token.lastIndex;
    return match;
  }

  #expect(token: RegExp): string {
    const match = this.#take(token);
    if (!match) throw NOT_A_LITERAL;
    return match[0];
  }

  /** The items that follow a first one. */
  #rest<T>(close: RegExp, item: () => T): T[] {
    const items: T[] = [];
    while (!this.#take(close)) {
      this.#expect(/,/y);
      if (this.#take(close)) break;
      items.push(item());
    }
    return items;
  }

  #value(): Value {
    const bracket = this.#take(/[[({]/y)?.[0];
    if (!bracket) return this.#scalar();
    if (++this.#depth > MAX_DEPTH) throw new RangeError(`the value is nested more than ${MAX_DEPTH} deep`);
    const value = this.#collection(bracket);
    this.#depth--;
    return value;
  }

  #collection(bracket: string): Value {
    if (bracket === '(') return this.#take(/\)/y) ? [] : this.tuple(/\)/y);
    if (bracket === '[') return this.#take(/]/y) ? [] : [this.#value(), ...this.#rest(/]/y, () => this.#value())];
    if (this.#take(/}/y)) return new Map();
    const first = this.#scalar();
    if (!this.#take(/(?=:)/y)) return [...new Set([first, ...this.#rest(/}/y, () => this.#scalar())])];
    return new Map([this.#pair(first), ...this.#rest(/}/y, () => this.#pair(this.#value()))]);
  }

  #pair(key: Value): [string, Value] {
    if (!isScalar(key)) throw NOT_A_LITERAL;
    this.#expect(/:/y);
    return [String(key), this.#value()];
  }

  #scalar(): Value {
    const constant = this.#take(/True|False|None/y)?.[0];
    if (constant) return CONSTANTS[constant] ?? null;
    const parts: string[] = [];
    for (let match = this.#take(STRING); match; match = this.#take(STRING)) {
      const [, prefix = '', , body = ''] = match;
      parts.push(/r/i.test(prefix) ? body : body.replace(ESCAPE, decodeEscape));
    }
    return parts.length > 0 ? parts.join('') : this.#number();
  }

  #number(): Value {
    const sign = this.#take(/[+-]/y)?.[0] === '-' ? -1 : 1;
    const float = this.#take(FLOAT)?.[0];
    if (float) return sign * Number(float.replaceAll('_', ''));
    return wholeNumber(BigInt(sign) * BigInt(this.#expect(INTEGER).replaceAll('_', '')));
  }
}

/**
 * What Ansible makes of a value in an INI file: the Python literal that it spells, or else the text itself.
 * Throws a RangeError for a literal that is nested too deep.
 */
export function readLiteral(text: string): Value {
  try {
    return new LiteralParser(text).tuple(/$/y);
  } catch (error) {
    if (error === NOT_A_LITERAL) return text;
    throw error;
  }
}
