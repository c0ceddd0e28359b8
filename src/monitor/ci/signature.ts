// A signature has one bit set for each run of four characters in a text, whatever their case. A text whose signature
// lacks a bit of some word cannot hold that word, and need not be read.

const GRAM = 4;
/** A signature is halved for as long as no more than this share of its bits is set. */
const MOST_SET = 0.6;
const MOST_WORDS = 2 ** 13;

function forEachHash(text: string, take: (hash: number) => void): void {
  let gram = 0;
  for (let index = 0; index < text.length; index++) {
    gram = (gram << 8) | ((text.charCodeAt(index) | 0x20) & 0xff);
    if (index >= GRAM - 1) take(Math.imul(gram, 0x9e3779b1) >>> 14);
  }
}

export function hashesOf(word: string): number[] {
  const hashes: number[] = [];
  forEachHash(word, (hash) => hashes.push(hash));
  return hashes;
}

function bitsIn(words: Int32Array): number {
  let count = 0;
  for (let word of words) for (; word !== 0; word &= word - 1) count++;
  return count;
}

/** Its length is a power of two, so that a hash finds its bit at any length. */
export function signatureOf(lines: readonly string[]): Int32Array {
  const length = lines.reduce((sum, line) => sum + line.length, 0);
  let words = new Int32Array(Math.min(MOST_WORDS, 2 ** Math.ceil(Math.log2(length / 16 + 1))));
  const set = (hash: number): void => {
    const index = (hash >>> 5) & (words.length - 1);
    words[index] = (words[index] ?? 0) | (1 << hash);
  };
  for (const line of lines) forEachHash(line, set);
  while (words.length > 1) {
    const upper = words.subarray(words.length / 2);
    const halved = upper.map((word, index) => word | (words[index] ?? 0));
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
