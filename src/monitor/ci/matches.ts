import type { Origin, Passage } from './passages.ts';

export interface Match extends Origin {
  /** In the build log, or in the failure, whose line 1 is the test's name. */
  readonly line: number;
  readonly before: readonly string[];
  readonly text: string;
  readonly after: readonly string[];
}

const LONGEST_LINE = 1000;

export function lengthOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length + 1, 0);
}

/** A long line is cut to the part around `position`. */
function excerpt(line: string, position = 0): string {
  if (line.length <= LONGEST_LINE) return line;
  const start = Math.max(0, Math.min(position - LONGEST_LINE / 4, line.length - LONGEST_LINE));
  const end = start + LONGEST_LINE;
  return `${start > 0 ? '…' : ''}${line.slice(start, end)}${end < line.length ? '…' : ''}`;
}

/** The first `limit` lines that match. */
export function findMatches(passages: readonly Passage[], pattern: RegExp, context: number, limit: number): Match[] {
  const matches: Match[] = [];
  for (const { file, test, outcome, lines, firstLine, start, end } of passages) {
    const around = (from: number, to: number): string[] => lines.slice(from, to).map((line) => excerpt(line));
    for (let index = start; index < end; index++) {
      const line = lines[index] ?? '';
      const position = line.search(pattern);
      if (position < 0) continue;
      matches.push({
        file,
        test,
        outcome,
        line: firstLine + index,
        before: around(Math.max(0, index - context), index),
        text: excerpt(line, position),
        after: around(index + 1, index + 1 + context),
      });
      if (matches.length >= limit) return matches;
    }
  }
  return matches;
}
