import { redact } from '../redact.ts';
import type { ObjectRef } from '../report.ts';
import { CLUSTER_SIGNATURES } from './cluster.ts';
import { CONNECTION_SIGNATURES } from './connection.ts';
import { PROVIDER_SIGNATURES } from './provider.ts';
import type { Signature } from './signature.ts';

/** The first that matches wins, so the more telling come first. */
export const SIGNATURES: readonly Signature[] = [
  ...PROVIDER_SIGNATURES,
  ...CLUSTER_SIGNATURES,
  ...CONNECTION_SIGNATURES,
];

const LONGEST_READ = 8000;
const BEFORE = 220;
const PASSAGE = 590;

export interface Recognition {
  readonly signature: Signature;
  /** The line that holds the match, or the part of a long line around it. */
  readonly passage: string;
}

function passageAround(text: string, pattern: RegExp): string {
  // Secrets go first: a cut could part one from the word that gives it away.
  const line = redact(text.split('\n').find((one) => pattern.test(one)) ?? text);
  if (line.length <= PASSAGE) return line;
  const start = line.lastIndexOf(' ', Math.min(line.search(pattern) - BEFORE, line.length - PASSAGE)) + 1;
  return `${start > 0 ? '… ' : ''}${line.slice(start, start + PASSAGE)}${start + PASSAGE < line.length ? ' …' : ''}`;
}

/** The objects that a known error names. */
export function namedIn(text: string | undefined, signature: Signature | undefined): ObjectRef[] {
  const [kind, pattern] = signature?.names ?? [];
  return kind && pattern && text ? [...text.matchAll(pattern)].map(([, name = '']) => ({ kind, name })) : [];
}

export function recognise(message: string | undefined): Recognition | undefined {
  const text = message?.slice(0, LONGEST_READ);
  const signature = text ? SIGNATURES.find(({ pattern }) => pattern.test(text)) : undefined;
  return text && signature ? { signature, passage: passageAround(text, signature.pattern) } : undefined;
}
