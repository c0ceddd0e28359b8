import { normalize } from 'node:path';
import { runProgram } from '../agent/programs.ts';

/** The paths in the output of `ldd`: each library, and the loader itself. */
export function librariesIn(listing: string): string[] {
  return [...listing.matchAll(/^\s*(?:\S+ => )?(\/.*) \(0x[0-9a-f]+\)$/gm)].map(([, path = '']) => normalize(path));
}

/** A program and the files that it needs to start, at the paths where it looks for them. */
export async function withLibraries(program: string): Promise<string[]> {
  const listing = await runProgram('ldd', [program]).catch((error: Error) => {
    if (/not a (valid )?dynamic/i.test(error.message)) return '';
    throw error;
  });
  return [...new Set([program, ...librariesIn(listing)])];
}
