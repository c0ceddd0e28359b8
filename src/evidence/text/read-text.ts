import type { FactStore } from '../fact-store.ts';
import { commandIn } from './command.ts';
import { DescriptionReader } from './descriptions.ts';
import { InstallerReader, isInstallComplete } from './installer.ts';
import { IntervalReader } from './intervals.ts';
import { InventoryReader } from './inventory.ts';
import { type Line, linesOf } from './lines.ts';
import { complains } from './log-level.ts';
import { MessageReader } from './messages.ts';
import { PlaybookReader } from './playbook.ts';
import type { Page, Reader } from './reader.ts';
import { StatementReader } from './statements.ts';
import { TableReader } from './tables.ts';
import { updateStatusReader } from './update-status.ts';

/** Bug reports show what should have happened next to what did. */
const WISH = /^[#* ]*(Expected (results?|behaviou?r|output)|What (did )?you expect(ed)? to happen)\b/i;
const NEXT_HEADING =
  /^#{2,} |^[#* ]*(Actual|Observed|Current|Additional|How (to )?repro|Steps to|Anything else|Version|Environment|Log|Description of)/i;
const LONGEST_WISH = 45;

const SYSTEMD_UNIT = /^[●×*] (\S+\.service) /;

function* withoutWishes(lines: Iterable<Line>): Generator<Line> {
  let left = 0;
  for (const line of lines) {
    if (WISH.test(line.text)) left = LONGEST_WISH;
    else if (NEXT_HEADING.test(line.text)) left = 0;
    // Nobody wishes for an error, so one that follows the heading is a new matter.
    if (left-- <= 0 || line.level === 'fatal' || line.level === 'error' || complains(line.text)) yield line;
  }
}

/** What a log says counts for nothing once the same log says that the install is complete. */
function* relevantLines(text: string, file: string): Generator<Line> {
  const all = (): Generator<Line> => withoutWishes(linesOf(text, file));
  let completions = 0;
  if (text.includes('Install complete!')) for (const line of all()) if (isInstallComplete(line)) completions++;
  for (const line of all()) {
    if (isInstallComplete(line)) completions--;
    if (completions <= 0 || line.text === line.quote) yield line;
  }
}

/** Reads a paste, a log or a bug report into the same facts that objects give. */
export function readText(text: string, file: string, store: FactStore): void {
  const page: Page = { store, rows: new Map() };
  const readers: Reader[] = [
    new IntervalReader(page),
    new InstallerReader(page),
    new PlaybookReader(page),
    new InventoryReader(page),
    updateStatusReader(page),
    new TableReader(page),
    new StatementReader(page),
    new DescriptionReader(page),
  ];
  const messages = new MessageReader(page);
  const endAll = (): void => [...readers, messages].forEach((reader) => reader.end?.());
  for (const line of relevantLines(text, file)) {
    const command = line.level === 'plain' ? commandIn(line.text) : undefined;
    if (command) {
      endAll();
      page.command = command;
    }
    const [, unit] = SYSTEMD_UNIT.exec(line.text) ?? [];
    if (unit) page.subject = { kind: 'Unit', name: unit };
    if (readers.some((reader) => reader.read(line))) messages.end();
    else messages.read(line);
  }
  endAll();
}
