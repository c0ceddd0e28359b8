// The text of a run that is searched, in pieces that can be searched on their own.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { type FailedTest, readJunit } from '../../evidence/ci/junit.ts';
import { hasCode, messageOf } from '../../system/errors.ts';
import { MAX_CONTEXT, type TextKind } from './query.ts';
import type { Problem } from './runs.ts';
import { type Stamp, stampOf } from './stamps.ts';

export interface Origin {
  /** Relative to the run's folder. */
  readonly file: string;
  readonly test?: string;
  readonly outcome?: FailedTest['outcome'];
}

export interface Passage extends Origin {
  readonly lines: readonly string[];
  /** The number of its first line, in the log or in the failure, whose line 1 is the test's name. */
  readonly firstLine: number;
  /** The range of `lines` that is searched. The others are context, and belong to the passages around it. */
  readonly start: number;
  readonly end: number;
}

export interface RunText {
  readonly passages: readonly Passage[];
  /** Their files are relative to the run's folder. */
  readonly problems: readonly Problem[];
}

export interface Extract extends RunText {
  /** Of all that the text was read from. Absent if the text must not be kept: a file is still changing, or an error may not last. */
  readonly stamps?: readonly Stamp[];
}

const BUILD_LOG = 'build-log.txt';
const PASSAGE_LENGTH = 64 * 1024;
const MAX_FILE_MIB = 256;

function passagesOf(origin: Origin, text: string): Passage[] {
  const lines = text.replace(/\r\n?/g, '\n').split('\n');
  if (lines.at(-1) === '') lines.pop();
  const passages: Passage[] = [];
  for (let start = 0, end = 0; start < lines.length; start = end) {
    for (let length = 0; end < lines.length && (length < PASSAGE_LENGTH || end - start < 4 * MAX_CONTEXT); end++)
      length += (lines[end]?.length ?? 0) + 1;
    const first = Math.max(0, start - MAX_CONTEXT);
    const range = { firstLine: first + 1, start: start - first, end: end - first };
    passages.push({ ...origin, lines: lines.slice(first, end + MAX_CONTEXT), ...range });
  }
  return passages;
}

function junitText(file: string, xml: string): RunText {
  const { failed = [], cut } = readJunit(xml) ?? {};
  return {
    passages: failed.flatMap(({ name, outcome, text }) =>
      passagesOf({ file, test: name, outcome }, `${name}\n${text}`),
    ),
    problems: cut ? [{ file, message: 'the XML is cut short; the failures before the cut were searched' }] : [],
  };
}

function fileText(folder: string, file: string): RunText {
  const stats = statSync(`${folder}/${file}`);
  if (!stats.isFile()) return { passages: [], problems: [{ file, message: 'it is not a file' }] };
  if (stats.size > MAX_FILE_MIB * 2 ** 20)
    return { passages: [], problems: [{ file, message: `it is over the limit of ${MAX_FILE_MIB} MiB` }] };
  const text = new TextDecoder().decode(readFileSync(`${folder}/${file}`));
  return file === BUILD_LOG ? { passages: passagesOf({ file }, text), problems: [] } : junitText(file, text);
}

/** Reads a run's build log, or the failures in all the XML beneath its folder. Links to folders are not followed. */
export function extract(folder: string, kind: TextKind): Extract {
  const stamps: (Stamp | undefined)[] = [];
  const texts: RunText[] = [];
  const errors: Problem[] = [];
  const visit = (path: string, isFolder: boolean): void => {
    try {
      // Taken first, so that a change during the reading shows next time.
      stamps.push(stampOf(folder, path));
      if (!isFolder) texts.push(fileText(folder, path));
      else {
        const entries = readdirSync(`${folder}/${path}`, { withFileTypes: true });
        for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
          if (entry.isDirectory() || /^(?!\._).*\.xml$/is.test(entry.name))
            visit(path ? `${path}/${entry.name}` : entry.name, entry.isDirectory());
        }
      }
    } catch (error) {
      if (path !== BUILD_LOG || !hasCode(error, 'ENOENT')) errors.push({ file: path, message: messageOf(error) });
    }
  };
  visit(kind === 'junit' ? '' : BUILD_LOG, kind === 'junit');
  return {
    passages: texts.flatMap(({ passages }) => passages),
    problems: [...texts.flatMap(({ problems }) => problems), ...errors],
    stamps: errors.length === 0 && stamps.every((stamp) => stamp !== undefined) ? stamps : undefined,
  };
}
