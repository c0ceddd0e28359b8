// A signature has one bit set for each run of four characters in a text, whatever their case. A text whose signature
// lacks a bit of some word cannot hold that word, and need not be read.

const GRAM = 4;
/** A signature is halved for as long as no more than this share of its bits is set. */
const MOST_SET = 0.7;
const MOST_WORDS = 2 ** 13;

function withNext(gram: number, code: number): number {
  return (gram << 8) | ((code | 0x20) & 0xff);
}

function hashOf(gram: number): number {
  return Math.imul(gram, 0x9e3779b1) >>> 14;
}

export function hashesOf(word: string): number[] {
  let gram = 0;
  const hashes = Array.from({ length: word.length }, (_, index) => {
    gram = withNext(gram, word.charCodeAt(index));
    return hashOf(gram);
  });
  return hashes.slice(GRAM - 1);
}

function mark(words: Int32Array, bytes: Uint8Array): void {
  for (let index = 0, gram = 0; index < bytes.length; index++) {
    gram = withNext(gram, bytes[index] ?? 0);
    const hash = hashOf(gram);
    const place = (hash >>> 5) & (words.length - 1);
    words[place] = (words[place] ?? 0) | (1 << hash);
  }
}

function bitsIn(words: Int32Array): number {
  let count = 0;
  for (let index = 0; index < words.length; index++) {
    // Adds up the bits in pairs, then in fours, then in bytes.
    const word = words[index] ?? 0;
    const pairs = word - ((word >>> 1) & 0x5555_5555);
    const fours = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333);
    count += Math.imul((fours + (fours >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
  }
  return count;
}

/** Its length is a power of two, so that a hash finds its bit at any length. */
export function signatureOf(lines: readonly string[]): Int32Array {
  // Only the low byte of each character counts, which is what this encoding keeps.
  const bytes = Buffer.from(lines.join('\n'), 'latin1');
  let words = new Int32Array(Math.min(MOST_WORDS, 2 ** Math.ceil(Math.log2(bytes.length / 32 + 1))));
  mark(words, bytes);
  while (words.length > 1) {
    const halved = words.slice(words.length / 2);
    for (let index = 0; index < halved.length; index++) halved[index] = (halved[index] ?? 0) | (words[index] ?? 0);
    if (bitsIn(halved) > MOST_SET * 32 * halved.length) break;
    words = halved;
  }
  return words;
}

/** Whether the signature that lies at `start` in `words` has the bit of every hash. */
export function mayHold(words: Int32Array, start: number, length: number, hashes: readonly number[]): boolean {
  for (const hash of hashes) if (!((words[start + ((hash >>> 5) & (length - 1))] ?? 0) & (1 << hash))) return false;
  return true;
}
