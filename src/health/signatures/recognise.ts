import { CLUSTER_SIGNATURES } from './cluster.ts';
import { PROVIDER_SIGNATURES } from './provider.ts';
import type { Signature } from './signature.ts';

/** The first that matches wins, so the more telling come first. */
export const SIGNATURES: readonly Signature[] = [...PROVIDER_SIGNATURES, ...CLUSTER_SIGNATURES];

const LONGEST_READ = 8000;

export interface Recognition {
  readonly signature: Signature;
  /** The line that holds the match. */
  readonly passage: string;
}

export function recognise(message: string | undefined): Recognition | undefined {
  if (!message) return undefined;
  const text = message.slice(0, LONGEST_READ);
  for (const signature of SIGNATURES) {
    const at = text.search(signature.pattern);
    if (at < 0) continue;
    const end = text.indexOf('\n', at);
    return { signature, passage: text.slice(text.lastIndexOf('\n', at) + 1, end < 0 ? undefined : end) };
  }
  return undefined;
}
