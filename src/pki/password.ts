import { randomInt, scrypt, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';

/** No characters that look alike. */
const ALPHABET = 'abcdefghijkmnopqrstuvwxyzABCDEFGHIJKLMNPQRSTUVWXYZ23456789';
const derive = promisify<string, string, number, Buffer>(scrypt);

/** Four groups of five characters, as `openshift-install` makes them. */
export function newPassword(): string {
  const group = (): string => Array.from({ length: 5 }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
  return Array.from({ length: 4 }, group).join('-');
}

export async function hashPassword(password: string, salt: string): Promise<string> {
  return `scrypt$${salt}$${(await derive(password, salt, 32)).toString('hex')}`;
}

export async function matchesHash(password: string, hash: string): Promise<boolean> {
  const [given, kept] = [Buffer.from(await hashPassword(password, hash.split('$')[1] ?? '')), Buffer.from(hash)];
  return given.length === kept.length && timingSafeEqual(given, kept);
}
