import { randomInt } from 'node:crypto';

/** No vowels, so that no name spells a word, and no characters that look alike. */
const ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';

export function randomText(length: number): string {
  return Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
}
